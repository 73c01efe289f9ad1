"""The window. Everything here runs on the GUI thread unless its docstring says otherwise."""

import ctypes
import importlib.util
import sys
from contextlib import suppress
from pathlib import Path

if sys.platform == "win32" and (_torch := importlib.util.find_spec("torch")) and _torch.origin:
    # Loading this library after Qt is reported to fail, and torch itself is imported much later.
    with suppress(OSError):
        ctypes.CDLL(str(Path(_torch.origin).parent / "lib" / "c10.dll"))

# pyqtgraph prefers PyQt unless PySide6 is imported first.
import PySide6.QtCore  # noqa: F401
