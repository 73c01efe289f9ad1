#!/usr/bin/env python3
"""Install MammoView for this user, or upgrade it. The user's data stays as it is."""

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
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import launchers

HERE = Path(__file__).resolve().parent
# PyTorch chooses these itself, by its version of CUDA.
_TORCH_S_OWN = ("nvidia-", "cuda-", "triton")
_SCRIPTS = ("install.py", "launchers.py")
_STAMP = "made-by"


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
    with _own_environment() as python, tempfile.TemporaryDirectory() as scratch:
        wheel = _wheel_of(source, python, Path(scratch))
        pins = _pins(wheel, Path(scratch))
        if choose_torch and sys.platform != "darwin":  # a Mac has only one PyTorch
            _install_torch(python, pins)
        _install_wheel(python, wheel, "--constraint", pins)
    _finish(python)


def install_offline() -> None:
    built_for = json.loads((HERE / "built-for.json").read_text("utf-8"))
    if built_for != _this_machine():
        sys.exit(f"This folder was built for {built_for}, and this is {_this_machine()}.")
    (wheel,) = (HERE / "wheels").glob("mammoview-*.whl")
    with _own_environment() as python, tempfile.TemporaryDirectory() as scratch:
        offline: tuple[str | Path, ...] = "--no-index", "--find-links", HERE / "wheels"
        _install_wheel(python, wheel, *offline, "--constraint", _pins(wheel, Path(scratch)))
    _finish(python)


def build_offline(source: str, folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        sys.exit(f"{folder} is not empty. Choose a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as name:
        scratch = Path(name).resolve()
        python = _new_environment(scratch / "environment")
        wheel = _wheel_of(source, python, scratch)
        _pip(python, "wheel", "-c", _pins(wheel, scratch), "--wheel-dir", scratch / "wheels", wheel)
        (scratch / "wheels").rename(folder / "wheels")
    (folder / "built-for.json").write_text(json.dumps(_this_machine()), "utf-8")
    _copy_installer(folder)
    print(f"Copy {folder} to a machine with {_this_machine()}, and run its install.py.")


def uninstall() -> None:
    """Only what the installer made."""
    folder = launchers.program_folder()
    if not (folder / "environment" / _STAMP).is_file():
        sys.exit(f"MammoView is not installed in {folder}.")
    launchers.remove()
    shutil.rmtree(folder / "environment")
    shutil.rmtree(folder / "__pycache__", ignore_errors=True)
    for name in _SCRIPTS:
        (folder / name).unlink(missing_ok=True)
    if not any(folder.iterdir()):
        folder.rmdir()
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


@contextmanager
def _own_environment() -> Iterator[Path]:
    """Its Python. One that another Python made is made anew, and comes back if that fails."""
    folder = launchers.program_folder() / "environment"
    maker = f"{_this_machine()} in {sys.base_prefix}"
    if (folder / _STAMP).is_file() and (folder / _STAMP).read_text("utf-8") == maker:
        yield _python_of(folder)
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        old = folder.rename(Path(scratch, "old")) if folder.exists() else None
        try:
            yield _new_environment(folder)
            (folder / _STAMP).write_text(maker, "utf-8")
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            if old:
                old.rename(folder)
            raise


def _new_environment(folder: Path) -> Path:
    venv.create(folder, symlinks=os.name != "nt")
    if subprocess.call([_python_of(folder), "-Im", "ensurepip"], stdout=subprocess.DEVNULL):
        sys.exit("Python has no pip. On Debian or Ubuntu: sudo apt install python3-venv")
    return _python_of(folder)


def _python_of(environment: Path) -> Path:
    return Path(sysconfig.get_path("scripts", "venv", {"base": str(environment)}), "python")


def _pip(python: Path, *words: str | Path) -> None:
    subprocess.check_call([python, "-Im", "pip", "--disable-pip-version-check", *words])


def _wheel_of(source: str, python: Path, folder: Path) -> Path:
    _pip(python, "wheel", "--no-deps", "--wheel-dir", folder, source)
    if not (wheels := list(folder.glob("mammoview-*.whl"))):
        sys.exit(f"{source} is not MammoView.")
    return wheels[0]


def _pins(wheel: Path, folder: Path) -> Path:
    """The versions that this release was tested with."""
    with zipfile.ZipFile(wheel) as archive:
        names = (name for name in archive.namelist() if name.endswith("/constraints.txt"))
        lines = b"".join(map(archive.read, names)).decode().splitlines()
    kept = (line for line in lines if not line.startswith(_TORCH_S_OWN))
    (folder / "pins.txt").write_text("\n".join(kept), "utf-8")
    return folder / "pins.txt"


def _install_torch(python: Path, pins: Path) -> None:
    """uv asks the GPU's driver which build fits, and takes the small CPU build without one."""
    _pip(python, "install", "uv")
    options = ["--torch-backend", "auto", "--no-cache", "--constraint", str(pins)]
    command = [python, "-Im", "uv", "pip", "install", *options, "--python", python]
    if subprocess.call([*map(str, command), "torch", "torchvision"]):
        print("PyTorch's own builds cannot be reached, so pip's is used.", flush=True)


def _install_wheel(python: Path, wheel: Path, *options: str | Path) -> None:
    _pip(python, "install", *options, wheel)
    # pip would keep an earlier build that has the same version number.
    _pip(python, "install", "--force-reinstall", "--no-deps", "--no-index", wheel)


def _finish(python: Path) -> None:
    _copy_installer(launchers.program_folder())
    advice = launchers.add(python)
    has_problems = subprocess.call([python, "-Im", "mammoview", "doctor"])
    print(f"MammoView is installed, and is in your menu. {advice}")
    print(f"To remove it, run {launchers.program_folder() / 'install.py'} with --uninstall.")
    if has_problems:
        sys.exit("Before you start it, see to the problems listed above.")


def _copy_installer(folder: Path) -> None:
    if folder.resolve() != HERE:
        for name in _SCRIPTS:
            shutil.copyfile(HERE / name, folder / name)


if __name__ == "__main__":
    main()
