#!/usr/bin/env python3
"""Install MammoView for this user, or upgrade it. The user's data is never touched."""

from __future__ import annotations  # so that an old Python can say which one is needed

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

import launchers

HERE = Path(__file__).resolve().parent
# PyTorch chooses these itself, by its version of CUDA.
_TORCH_S_OWN = ("nvidia-", "cuda-", "triton")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--from", dest="source", help="a checkout, a wheel or a git URL (default: this checkout)")
    add("--default-torch", action="store_true", help="take pip's PyTorch, whatever the GPU")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--build-offline", metavar="DIR", type=Path, help="make a folder that installs offline")
    add("--uninstall", action="store_true")
    arguments = parser.parse_args()
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("MammoView needs Python 3.11 or newer.")
    try:
        if arguments.uninstall:
            uninstall()
        elif arguments.build_offline:
            build_offline(_source(arguments.source), arguments.build_offline)
        elif (HERE / "wheels").is_dir() and not arguments.source:
            install_offline()
        else:
            install(_source(arguments.source), choose_torch=not arguments.default_torch)
    except subprocess.CalledProcessError:
        sys.exit("A step failed; its messages are above. It is safe to run this again.")
    except OSError as error:
        sys.exit(str(error))


def install(source: str, choose_torch: bool) -> None:
    python = _environment(launchers.program_folder() / "environment")
    with tempfile.TemporaryDirectory() as scratch:
        wheel, pins = _wheel_of(source, python, Path(scratch)), _pins(Path(scratch))
        if choose_torch and sys.platform != "darwin":  # a Mac has only one PyTorch
            _install_torch(python, pins)
        _install_wheel(python, wheel, "--constraint", pins)


def install_offline() -> None:
    built_for = json.loads((HERE / "built-for.json").read_text("utf-8"))
    if built_for != _this_machine():
        sys.exit(f"This folder was built for {built_for}, and this is {_this_machine()}.")
    python = _environment(launchers.program_folder() / "environment")
    (wheel,) = (HERE / "wheels").glob("mammoview-*.whl")
    _install_wheel(python, wheel, "--no-index", "--find-links", HERE / "wheels")


def build_offline(source: str, folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        sys.exit(f"{folder} is not empty. Choose a new folder.")
    with tempfile.TemporaryDirectory() as scratch:
        python = _environment(Path(scratch, "environment"))
        wheel, pins = _wheel_of(source, python, Path(scratch)), _pins(Path(scratch))
        _pip(python, "wheel", "--constraint", pins, "--wheel-dir", folder / "wheels", wheel)
    (folder / "built-for.json").write_text(json.dumps(_this_machine()), "utf-8")
    _copy_installer(folder)
    print(f"Copy {folder} to a machine with {_this_machine()}, and run its install.py.")


def uninstall() -> None:
    launchers.remove()
    if launchers.program_folder().exists():
        shutil.rmtree(launchers.program_folder())
    print("MammoView is removed. Its data folder, with your readings and studies, is kept.")


def _source(given: str | None) -> str:
    if given:
        return str(Path(given).resolve()) if Path(given).exists() else given
    if not (HERE.parent / "pyproject.toml").is_file():
        sys.exit("Name a checkout, a wheel or a git URL with --from.")
    return str(HERE.parent)


def _this_machine() -> str:
    version = ".".join(platform.python_version_tuple()[:2])
    return f"Python {version} on {platform.system()} {platform.machine()}"


def _environment(folder: Path) -> Path:
    """Its Python. One that another Python made is made anew."""
    python = Path(sysconfig.get_path("scripts", "venv", {"base": str(folder)}), "python")
    stamp, maker = folder / "made-by", f"{_this_machine()} in {sys.base_prefix}"
    if not (stamp.is_file() and stamp.read_text("utf-8") == maker):
        venv.create(folder, clear=True, symlinks=os.name != "nt")
        if subprocess.call([python, "-Im", "ensurepip"], stdout=subprocess.DEVNULL):
            sys.exit("Python has no pip. On Debian or Ubuntu: sudo apt install python3-venv")
        stamp.write_text(maker, "utf-8")
    return python


def _pip(python: Path, *words: str | Path) -> None:
    subprocess.check_call([python, "-Im", "pip", "--disable-pip-version-check", *words])


def _wheel_of(source: str, python: Path, folder: Path) -> Path:
    _pip(python, "wheel", "--no-deps", "--wheel-dir", folder, source)
    if not (wheels := list(folder.glob("mammoview-*.whl"))):
        sys.exit(f"{source} is not MammoView.")
    return wheels[0]


def _pins(folder: Path) -> Path:
    """The tested versions, where the installer runs from a checkout."""
    tested = HERE.parent / "constraints.txt"
    lines = tested.read_text("utf-8").splitlines() if tested.is_file() else []
    kept = (line for line in lines if not line.startswith(_TORCH_S_OWN))
    (folder / "pins.txt").write_text("\n".join(kept), "utf-8")
    return folder / "pins.txt"


def _install_torch(python: Path, pins: Path) -> None:
    """uv asks the GPU's driver which build fits, and takes the small CPU build without one."""
    _pip(python, "install", "uv")
    options = ["--torch-backend", "auto", "--no-cache", "--constraint", str(pins)]
    command = [python, "-Im", "uv", "pip", "install", *options, "--python", python]
    if subprocess.call([*map(str, command), "--reinstall-package=torch", "torch", "torchvision"]):
        print("PyTorch's own builds cannot be reached, so pip's is used.", flush=True)


def _install_wheel(python: Path, wheel: Path, *options: str | Path) -> None:
    _pip(python, "install", *options, wheel)
    # pip would keep an earlier build that has the same version number.
    _pip(python, "install", "--force-reinstall", "--no-deps", "--no-index", wheel)
    _copy_installer(launchers.program_folder())
    advice = launchers.add(python)
    subprocess.call([python, "-Im", "mammoview", "doctor"])
    print(f"MammoView is installed, and is in your menu. {advice}")
    print(f"To remove it, run {launchers.program_folder() / 'install.py'} with --uninstall.")


def _copy_installer(folder: Path) -> None:
    if folder.resolve() != HERE:
        for name in ("install.py", "launchers.py"):
            shutil.copyfile(HERE / name, folder / name)


if __name__ == "__main__":
    main()
