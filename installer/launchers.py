"""Where the program goes on each system, and its menu entry, icon and command."""

from __future__ import annotations

import os
import platform
import plistlib
import re
import shlex
import shutil
import subprocess
from pathlib import Path

# Runs in the new environment, which has Qt to draw the icon and Pillow to store it.
_DRAW_ICON = """
import sys
from PIL import Image
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader
from mammoview.locations import RESOURCES

reader = QImageReader(str(RESOURCES / "icons" / "mammoview.svg"))
reader.setScaledSize(QSize(512, 512))
drawn = reader.read()
pixels = drawn.convertToFormat(drawn.Format.Format_RGBA8888)
Image.frombytes("RGBA", (512, 512), bytes(pixels.constBits())).save(sys.argv[1])
"""
# The paths come through the environment, so that they need no quoting.
_MAKE_SHORTCUT = (
    "$s = (New-Object -ComObject WScript.Shell).CreateShortcut($env:ENTRY); "
    "$s.TargetPath = $env:TARGET; $s.Arguments = '-Im mammoview'; "
    "$s.IconLocation = $env:ICON; $s.Save()"
)


def program_folder() -> Path:
    """Apart from the data folder, also where letter case is ignored."""
    if platform.system() == "Windows":
        return Path(os.environ["LOCALAPPDATA"], "Programs", "MammoView")
    if platform.system() == "Darwin":
        return Path.home() / "Library" / "MammoView"
    return Path.home() / ".local" / "opt" / "mammoview"


def add(python: Path) -> str:
    """Returns how to run the command."""
    entry, command, link = _menu_entry(), python.with_name("mammoview"), _command_link()
    entry.parent.mkdir(parents=True, exist_ok=True)
    if platform.system() == "Windows":
        _add_shortcut(python, entry)
        return f"The command is {command}.exe"
    (_add_application if platform.system() == "Darwin" else _add_desktop_entry)(python, entry)
    if not os.path.lexists(link):
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(command)
    return f"The command is {link if _is_ours(link) else command}"


def remove() -> None:
    if (entry := _menu_entry()).is_dir():
        shutil.rmtree(entry)
    entry.unlink(missing_ok=True)
    if _is_ours(_command_link()):
        _command_link().unlink()


def _menu_entry() -> Path:
    if platform.system() == "Windows":
        return Path(os.environ["APPDATA"], "Microsoft/Windows/Start Menu/Programs/MammoView.lnk")
    if platform.system() == "Darwin":
        return Path.home() / "Applications" / "MammoView.app"
    shared = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share"
    return Path(shared, "applications", "mammoview.desktop")


def _command_link() -> Path:
    return Path.home() / ".local" / "bin" / "mammoview"


def _is_ours(link: Path) -> bool:
    return link.is_symlink() and link.readlink().is_relative_to(program_folder())


def _icon(python: Path, path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.check_call([python, "-Ic", _DRAW_ICON, path])
    return path


def _add_desktop_entry(python: Path, entry: Path) -> None:
    """The icon is used as it is: Qt's system libraries may not be installed yet."""
    icon = next(python.parents[1].glob("lib/*/site-packages/mammoview/**/mammoview.svg"))
    # The Desktop Entry Specification escapes an argument, and then the string that holds it.
    program = re.sub(r'["`$\\]', r"\\\g<0>", str(python)).replace("\\", "\\\\").replace("%", "%%")
    lines = (
        "[Desktop Entry]",
        "Type=Application",
        "Name=MammoView",
        "Comment=Mammogram review with local AI, for research",
        f'Exec="{program}" -Im mammoview %F',
        f"Icon={icon}",
        "Categories=Science;MedicalSoftware;",
        "StartupWMClass=MammoView",
    )
    entry.write_text("\n".join(lines) + "\n", "utf-8")


def _add_application(python: Path, entry: Path) -> None:
    contents = entry / "Contents"
    _icon(python, contents / "Resources" / "mammoview.icns")
    script = contents / "MacOS" / "MammoView"
    script.parent.mkdir(exist_ok=True)
    script.write_text(f"#!/bin/sh\nexec {shlex.quote(str(python))} -Im mammoview\n", "utf-8")
    script.chmod(0o755)
    about = {
        "CFBundleName": "MammoView",
        "CFBundleIdentifier": "local.mammoview",
        "CFBundleExecutable": script.name,
        "CFBundleIconFile": "mammoview.icns",
        "CFBundlePackageType": "APPL",
        # A script would otherwise start under Rosetta, where the packages do not load.
        "LSArchitecturePriority": [platform.machine()],
        "LSRequiresNativeExecution": True,
        "NSHighResolutionCapable": True,
    }
    (contents / "Info.plist").write_bytes(plistlib.dumps(about))


def _add_shortcut(python: Path, entry: Path) -> None:
    icon, target = (
        _icon(python, python.with_name("mammoview.ico")),
        python.with_name("pythonw.exe"),
    )
    paths = {"ENTRY": str(entry), "TARGET": str(target), "ICON": str(icon)}
    subprocess.check_call(
        ["powershell", "-NoProfile", "-Command", _MAKE_SHORTCUT], env=os.environ | paths
    )
