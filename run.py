#!/usr/bin/env python3
"""Set up `.venv` in this checkout if need be, then run MammoView or its checks.

    python3 run.py --demo     anything that `mammoview` accepts
    python3 run.py --test     ruff, mypy, import-linter and pytest (further words go to pytest)

Standard library only, and readable by an old Python, so that it can say which one it needs.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(BIN / "python")
OLDEST_PYTHON = (3, 11)


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def set_up(command: list[str]) -> bool:
    """Run a set-up step, keeping standard output free for MammoView's own."""
    return subprocess.call(command, stdout=sys.stderr, cwd=ROOT) == 0


def install_qt_libraries() -> None:
    """Install them as root or where sudo asks for no password; otherwise print the command."""
    from mammoview.system_libraries import library_commands, library_remedy, missing_libraries

    missing = missing_libraries()
    if not missing:
        return
    commands = library_commands(missing)
    is_root = os.geteuid() == 0
    if is_root or (shutil.which("sudo") and set_up(["sudo", "-n", "true"])):
        for command in commands:
            set_up(command if is_root else ["sudo", "-n", *command])
    if missing_libraries():
        say(f"The window needs system libraries. {library_remedy(missing)}")


def install_environment(with_test_tools: bool) -> None:
    """Install the pinned packages, unless these very pins are installed already."""
    pins = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    wanted = hashlib.sha256(pins + os.fsencode(ROOT)).hexdigest()
    stamp = VENV / ("installed-for-tests" if with_test_tools else "installed")
    if stamp.exists() and stamp.read_text() == wanted:
        return
    say("Setting up .venv. The first time, this downloads PyTorch and takes some minutes.")
    if not set_up([sys.executable, "-m", "venv", str(VENV)]):
        sys.exit("Python's venv module failed. On Debian or Ubuntu: sudo apt install python3-venv")
    project = ".[test]" if with_test_tools else "."
    options = ["--disable-pip-version-check", "--constraint", "constraints.txt"]
    if not set_up([PYTHON, "-m", "pip", "install", *options, "--editable", project]):
        sys.exit("pip could not install the dependencies; its messages are above.")
    for installed in {stamp, VENV / "installed"}:
        installed.write_text(wanted)


def run_checks(pytest_words: list[str]) -> int:
    checks = [
        ["ruff", "check", "."],
        ["ruff", "format", "--check", "."],
        ["mypy"],
        ["lint-imports"],
        ["pytest", "--numprocesses", "2", *pytest_words],
    ]
    failed = [name for name, *words in checks if subprocess.call([BIN / name, *words], cwd=ROOT)]
    if failed:
        say(f"Failed: {', '.join(failed)}")
    return int(bool(failed))


def main(words: list[str]) -> int:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("MammoView needs Python 3.11 or newer.")
    testing = words[:1] == ["--test"]
    if sys.platform == "linux":
        install_qt_libraries()
    install_environment(testing)
    if testing:
        return run_checks(words[1:])
    command = [PYTHON, "-P", "-m", "mammoview", *words]
    if os.name != "nt":
        os.execv(PYTHON, command)
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
