import gc
import threading

import pytest

from mammoview.gui.application import apply_theme
from mammoview.gui.settings import Settings
from mammoview.gui.window import MainWindow
from tests.gui.driving import wait_until_idle
from tests.phantoms import write_exam


@pytest.fixture
def open_window(qtbot, qapp, models):
    """Opens real windows, and checks afterwards that they left no thread behind."""
    apply_theme(qapp)
    threads, windows = set(threading.enumerate()), []
    gc.disable()  # as in the application: a worker must not collect Qt objects

    def opened(*paths, ai=False):
        Settings().set("score_automatically", ai)
        window = MainWindow(models)
        windows.append(window)
        window.resize(1366, 768)
        with qtbot.waitActive(window):
            window.show()
        if paths:
            with qtbot.waitSignal(window.review.indexed):
                window.review.open(paths)
            if not ai:
                wait_until_idle(qtbot, window)
        return window

    yield opened
    for window in windows:
        window.viewing.background.shut_down()
        window.hide()
        window.deleteLater()
    gc.enable()
    gc.collect()
    assert [thread for thread in set(threading.enumerate()) - threads if not thread.daemon] == []


@pytest.fixture
def exams(tmp_path):
    for seed in range(2):
        write_exam(tmp_path / "in" / str(seed), f"<b>{seed}", seed=seed)
    return tmp_path / "in"


@pytest.fixture
def window(open_window, exams):
    return open_window(exams)
