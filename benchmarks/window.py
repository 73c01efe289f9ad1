"""Time the window from a cold start on the demo exams, with nothing stored.

python -m benchmarks.window     needs a screen
"""

import itertools
import os
import tempfile
import time
from collections.abc import Callable


def main() -> None:
    started = time.perf_counter()
    from PySide6.QtCore import QEventLoop, QTimer
    from PySide6.QtWidgets import QApplication

    from mammoview.exams.demo import demo_folders
    from mammoview.gui.window import MainWindow
    from mammoview.scoring.models import Models

    application = QApplication([])
    window = MainWindow(Models.open())
    window.resize(application.primaryScreen().size())
    window.show()
    review = window.review

    def report(title: str, is_reached: Callable[[], object]) -> None:
        loop, timer, ticks = QEventLoop(), QTimer(interval=5), [time.perf_counter()]
        timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
        timer.timeout.connect(lambda: is_reached() and loop.quit())
        timer.start()
        loop.exec()
        timer.stop()
        pause = max(later - earlier for earlier, later in itertools.pairwise(ticks))
        print(f"{title:<22} {ticks[-1] - started:5.2f} s, longest pause {pause:.2f} s")

    report("Window", window.isVisible)
    review.open(demo_folders())
    report("First images", lambda: review.display and review.display.loaded)
    report("First scores", lambda: review.display.result)
    started = time.perf_counter()
    review.step(1)
    report("Next exam's images", lambda: review.display.loaded)
    report("Next exam's scores", lambda: review.display.result)
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["MAMMOVIEW_HOME"]:
        main()
