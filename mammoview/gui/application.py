"""Starting Qt, the theme and the window."""

import logging
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from types import TracebackType

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from mammoview.errors import MammoViewError
from mammoview.gui.widgets import tell
from mammoview.gui.window import MainWindow
from mammoview.jobs.job import describe_failure
from mammoview.locations import RESOURCES, data_folder
from mammoview.scoring.models import Models


def apply_theme(application: QApplication) -> None:
    application.setStyle("Fusion")
    application.setStyleSheet((RESOURCES / "theme.qss").read_text("utf-8"))
    application.setWindowIcon(QIcon(str(RESOURCES / "icons" / "mammoview.svg")))


def run(paths: Sequence[Path], models: Models) -> int:
    logging.getLogger("mammoview").addHandler(
        logging.FileHandler(data_folder() / "mammoview.log", encoding="utf-8", delay=True)
    )
    application = QApplication(["MammoView"])
    apply_theme(application)
    try:
        window = MainWindow(models)
    except MammoViewError as error:
        tell(None, str(error)).exec()
        raise

    def show_fault(_: type[BaseException], error: BaseException, __: TracebackType | None) -> None:
        tell(window, describe_failure(error))

    sys.excepthook = show_fault
    signal.signal(signal.SIGINT, lambda *_: window.close())
    # Collects on this thread only: freeing a Qt object on a worker can crash.
    _collector = GarbageCollector()
    # With Python's 5 ms, a busy worker would hold up each of a frame's calls into OpenCV.
    sys.setswitchinterval(0.0005)
    window.present()
    if paths:
        window.opening.open(paths)
    return application.exec()
