"""Starting Qt, the theme and the window."""

import gc
import logging
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from mammoview.errors import MammoViewError, explain
from mammoview.gui.background import Background
from mammoview.gui.widgets import tell
from mammoview.gui.window import MainWindow
from mammoview.jobs.job import describe_failure
from mammoview.locations import RESOURCES, data_folder
from mammoview.scoring.models import Models

if TYPE_CHECKING:
    from mammoview.studies.session import Session


def apply_theme(application: QApplication) -> None:
    application.setStyle("Fusion")
    application.setStyleSheet((RESOURCES / "theme.qss").read_text("utf-8"))
    application.setWindowIcon(QIcon(str(RESOURCES / "icons" / "mammoview.svg")))


def set_up(application: QApplication) -> None:
    apply_theme(application)
    # With Python's 5 ms, a busy worker would hold up each of a frame's calls into OpenCV.
    sys.setswitchinterval(0.0005)
    # Collect on this thread only: freeing a Qt object on a worker can crash.
    gc.disable()
    collector = QTimer(application, interval=1000)
    collector.timeout.connect(_collect)
    collector.start()


def _collect() -> None:
    """The oldest generation that is due, as Python itself would."""
    due = [count > limit for count, limit in zip(gc.get_count(), gc.get_threshold(), strict=True)]
    if due[0]:
        gc.collect(max(generation for generation, is_due in enumerate(due) if is_due))


def run(paths: Sequence[Path], open_models: Callable[[], Models]) -> int:
    application = _start()
    try:
        window = MainWindow(open_models())
    except (MammoViewError, OSError) as error:  # from a menu entry, nobody sees standard error
        tell(None, explain(error)).exec()
        raise
    # Walking a long worklist's objects in every collection would pause the window.
    window.review.indexed.connect(lambda _: gc.freeze())
    window.present()
    if paths:
        window.opening.open(paths)
    return application.exec()


def run_study(package: Path | None) -> int:
    """Straight to a reader's sign-in, without the ordinary window."""
    from mammoview.gui.study.sign_in import SignInDialog
    from mammoview.gui.study.window import StudyWindow

    application, windows = _start(), []
    background = Background(application)

    def read(session: "Session") -> None:
        windows.append(StudyWindow(session))
        windows[0].present()

    dialog = SignInDialog(background, as_coordinator=False, parent=None)
    dialog.signed_in.connect(read)
    dialog.show()
    if package:
        dialog.open_package(package)
    status = application.exec()
    background.shut_down()
    return status


def report_faults() -> None:
    """A fault's text goes to the screen, and its traceback alone to the log."""

    def show_fault(_: type[BaseException], error: BaseException, __: TracebackType | None) -> None:
        tell(QApplication.activeWindow(), describe_failure(error))

    log = logging.FileHandler(data_folder() / "mammoview.log", encoding="utf-8", delay=True)
    logging.getLogger("mammoview").addHandler(log)
    sys.excepthook = show_fault


def _start() -> QApplication:
    application = QApplication(["MammoView"])
    application.setDesktopFileName("mammoview")
    set_up(application)
    report_faults()
    signal.signal(signal.SIGINT, lambda *_: application.closeAllWindows())
    return application
