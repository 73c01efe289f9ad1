"""Whether this machine can run MammoView. Each check imports its own parts, which may be broken."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from mammoview.errors import explain
from mammoview.locations import data_folder
from mammoview.system_libraries import library_remedy, missing_libraries

_REINSTALL = "Run the installer again."


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["ok", "note", "problem"]
    """With a note, MammoView works but could do more."""
    detail: str
    remedy: str = ""


def run_checks() -> Iterator[Check]:
    checks: dict[str, tuple[Callable[[str], Check], str]] = {
        "device": (_device, _REINSTALL),
        "codecs": (_codecs, _REINSTALL),
        "bundles": (_bundles, "Add the bundle again in AI > Models, or run the installer again."),
        "data folder": (_data_folder, "Set MAMMOVIEW_HOME to a folder that you can write to."),
        "database": (_database, "Keep the file. If it is damaged, put a backup in its place."),
        "system libraries": (_libraries, _REINSTALL),
        "screen": (_screen, ""),
    }
    for name, (check, remedy) in checks.items():
        try:
            yield check(name)
        except Exception as error:
            yield Check(name, "problem", explain(error), remedy)


def window_obstacle() -> Check | None:
    """Without a screen or one of its libraries, Qt would abort the program."""
    if os.environ.get("QT_QPA_PLATFORM") or os.environ.get("WAYLAND_DISPLAY"):
        return None
    checks = _libraries("system libraries"), _screen("screen")
    return next((each for each in checks if each.remedy), None)


def _device(name: str) -> Check:
    from mammoview.scoring.device import TORCH_VERSION, best_device

    device = best_device()
    detail = f"{device} (PyTorch {TORCH_VERSION})"
    if device.kind == "cpu" and shutil.which("nvidia-smi"):
        remedy = "PyTorch cannot use the NVIDIA GPU. Update its driver, uninstall, and install."
        return Check(name, "note", detail, remedy)
    return Check(name, "ok", detail)


def _codecs(name: str) -> Check:
    from mammoview.exams.dicom_codecs import available_codecs

    codecs = available_codecs()
    if missing := [codec for codec, is_there in codecs.items() if not is_there]:
        return Check(name, "problem", f"Missing: {', '.join(missing)}", _REINSTALL)
    return Check(name, "ok", ", ".join(codecs))


def _bundles(name: str) -> Check:
    from mammoview.scoring.models import Models
    from mammoview.scoring.weights import load_network

    models = Models.open()
    for bundle in models.bundles:
        load_network(bundle)
    return Check(name, "ok", ", ".join(models.ids))


def _data_folder(name: str) -> Check:
    folder = data_folder()
    tempfile.TemporaryFile(dir=folder).close()
    if os.name == "posix" and folder.stat().st_mode & 0o077:
        remedy = "Set MAMMOVIEW_HOME to a folder of your own."
        return Check(name, "problem", f"Other users can read {folder}", remedy)
    return Check(name, "ok", f"{folder}, {shutil.disk_usage(folder).free / 1e9:.1f} GB free")


def _database(name: str) -> Check:
    from mammoview.store.database import Database, default_path

    if not default_path().exists():
        return Check(name, "ok", "None yet")
    Database(upgrade=False).check_sound()
    return Check(name, "ok", str(default_path()))


def _libraries(name: str) -> Check:
    if missing := missing_libraries():
        return Check(name, "problem", f"Missing: {', '.join(missing)}", library_remedy(missing))
    return Check(name, "ok", "None missing")


def _screen(name: str) -> Check:
    variables = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, variables)):
        remedy = "Start the window from a desktop. The other commands need no screen."
        return Check(name, "note", "There is no screen", remedy)
    return Check(name, "ok", "Found")
