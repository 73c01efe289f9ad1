"""What Qt needs on Linux and does not bring. Standard library only: it runs before the install."""

import ctypes
import shutil
import sys

_DEBIAN_PACKAGES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
}


def missing_libraries() -> list[str]:
    missing = []
    for library in _DEBIAN_PACKAGES if sys.platform == "linux" else ():
        try:
            ctypes.CDLL(library)
        except OSError:
            missing.append(library)
    return missing


def library_commands(missing: list[str]) -> list[list[str]]:
    """What installs the libraries on this distribution, if that is known."""
    if shutil.which("apt-get"):
        packages = [_DEBIAN_PACKAGES[library] for library in missing]
        return [["apt-get", "update"], ["apt-get", "install", "-y", *packages]]
    if shutil.which("dnf"):
        return [["dnf", "install", "-y", *(f"/usr/lib64/{library}" for library in missing)]]
    return []


def library_remedy(missing: list[str]) -> str:
    commands = " && ".join(" ".join(["sudo", *each]) for each in library_commands(missing))
    return f"Run: {commands}" if commands else f"Install the packages with {', '.join(missing)}."
