import gc
import threading

import pytest

from mammoview.gui.application import apply_theme
from mammoview.gui.window import MainWindow


@pytest.fixture
def open_window(qtbot, qapp, models):
    """Opens real windows, and checks afterwards that they left no thread behind."""
    apply_theme(qapp)
    threads, windows = set(threading.enumerate()), []
    gc.disable()  # as in the application: a worker must not collect Qt objects

    def opened(*paths):
        window = MainWindow(models)
        windows.append(window)
        window.resize(1366, 768)
        with qtbot.waitActive(window):
            window.show()
        if paths:
            with qtbot.waitSignal(window.review.indexed):
                window.review.open(paths)
        return window

    yield opened
    for window in windows:
        window.review.background.shut_down()
        window.hide()
        window.deleteLater()
    gc.enable()
    gc.collect()
    assert [thread for thread in set(threading.enumerate()) - threads if not thread.daemon] == []
