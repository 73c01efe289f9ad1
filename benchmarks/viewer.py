"""Time the window beside plain pydicom and pyqtgraph, on four 13-megapixel views.

python -m benchmarks.viewer [PART ...]     needs a screen of 2560 x 1440
"""

import gc
import itertools
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from benchmarks.large_exams import SPACING_MM, write_large_exam
from benchmarks.plain_viewer import PlainViewer
from mammoview.exams.model import Side, Slot
from mammoview.gui.application import set_up
from mammoview.gui.entries import Entry
from mammoview.gui.window import MainWindow
from mammoview.hanging.layout import Scale
from mammoview.hanging.shelf import Shelf
from mammoview.hanging.tone import Tone
from mammoview.scoring.models import Models
from mammoview.scoring.result import MapKind

_UNTIL_SHOWN = """
import os
from PySide6.QtWidgets import QApplication
def until_shown(*_):
    while not any(each.isExposed() for each in QApplication.topLevelWindows()):
        QApplication.processEvents()
    QApplication.processEvents()
    os._exit(0)
QApplication.exec = until_shown
"""
_STARTS = (
    "from mammoview.cli.main import main; main([])",
    "import pyqtgraph as pg; w = pg.GraphicsLayoutWidget(); w.showMaximized(); pg.exec()",
)


def until(is_reached: Callable[[], object]) -> None:
    loop, timer = QEventLoop(), QTimer(interval=1)
    timer.timeout.connect(lambda: is_reached() and loop.quit())
    timer.start()
    if not is_reached():
        loop.exec()


def timed(action: Callable[[], object]) -> float:
    """Until it is on the screen."""
    started = time.perf_counter()
    action()
    for _ in range(3):  # pyqtgraph asks for its repaint from a queued call
        QApplication.processEvents()
    return time.perf_counter() - started


def median(action: Callable[[int], object], count: int) -> float:
    return float(np.median([timed(lambda n=n: action(n)) for n in range(count)]))


def report(title: str, ours: float, plain: float) -> None:
    print(f"{title:<46} {1000 * ours:7.1f} ms, plainly {1000 * plain:7.1f}: {plain / ours:5.1f}x")


class Bench:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.exam = write_large_exam(folder / "first", "first")
        self.window = window = MainWindow(Models.open())
        self.review, self.viewing, self.box = window.review, window.viewing, window.light_box
        window.ai_runner.automatic = False
        window.resize(2560, 1440)
        window.show()
        self.open(self.exam)
        window.worklist_dock.hide()
        timed(lambda: None)
        self.plain = PlainViewer(self.box.pane.size())

    def open(self, *paths: Path) -> None:
        self.review.close_all()
        self.review.open(paths)
        self.settle()

    def settle(self) -> None:
        until(lambda: self.viewing.background.idle)

    def plainly(self, measure: Callable[[], float]) -> float:
        self.plain.show()
        until(lambda: self.plain.windowHandle().isExposed())
        seconds = measure()
        self.plain.hide()
        timed(self.window.update)
        return seconds

    def frames(self) -> None:
        box, plain = self.box, self.plain
        self.open(self.exam)
        self.window.ai_runner.score()
        self.settle()
        self.viewing.set_overlay(kind=MapKind.ATTENTION)  # it covers more than Grad-CAM
        maps = [self.viewing.display.heatmap(slot, MapKind.ATTENTION).values for slot in Slot]
        plain.open(self.exam, with_curve=False)
        plain.overlay(maps, self.viewing.styles[MapKind.ATTENTION].colours)
        actions = {
            "Window/level": (lambda n: box.set_tone(Tone(brightness=n / 200)), plain.set_window),
            "Zoom": (lambda _: box.zoom(1.06), lambda _: plain.zoom(1.06)),
            "Pan": (
                lambda _: box.set_framing(box.framing.panned(0, 7, Side.LEFT)),
                lambda _: plain.pan(7),
            ),
        }
        for title, (ours, theirs) in actions.items():
            plain_seconds = self.plainly(lambda theirs=theirs: median(theirs, 20))
            report(f"{title} frame, overlays on", median(ours, 20), plain_seconds)
        box.rescale(Scale.FIT)
        plain.fit()

    def opening(self) -> None:
        compressed = write_large_exam(self.folder / "j2k", "j2k", jpeg_2000=True)
        for name, folder, count in (("uncompressed", self.exam, 7), ("JPEG 2000", compressed, 3)):
            self.open(folder, write_large_exam(self.folder / "next", "next"))
            entry = self.review.entry

            def unopened(entry: Entry = entry) -> float:
                self.settle()
                self.viewing.clear()
                self.viewing.shelf = Shelf()
                return timed(
                    lambda: (self.review.choose(entry), until(lambda: self.viewing.display.loaded))
                )

            first = float(np.median([unopened() for _ in range(count)]))
            self.settle()
            ahead = median(lambda n: self.review.step((-1) ** n), 10)
            step = median(lambda _: self.box.advance(1), 9)
            for with_curve in (True, False):
                plain = self.plainly(
                    lambda f=folder, c=with_curve: median(lambda _: self.plain.open(f, c), 3)
                )
                curve = "with" if with_curve else "without"
                print(f"{name}, against pydicom {curve} its grey curve")
                report("  First picture of an unopened exam", first, plain)
                report("  Next exam, decoded ahead", ahead, plain)
                report("  Next step", step, plain)

    def start(self) -> None:
        ours, plain = (
            min(
                timed(
                    lambda c=code: subprocess.run(
                        [sys.executable, "-c", _UNTIL_SHOWN + c], check=True
                    )
                )
                for _ in range(4)
            )
            for code in _STARTS
        )
        print(f"First window: {ours:.2f} s, a bare one {plain:.2f} s: {ours / plain:.2f} times")

    def scoring(self) -> None:
        self.open(self._manifest(4, scored_every=1))
        counter = itertools.count()

        def frames_while(is_busy: Callable[[], object]) -> list[float]:
            """Sixty window/level frames a second are asked for, and lateness counts."""
            times = []
            while is_busy():
                due = time.perf_counter() + 1 / 60
                time.sleep(1 / 60)
                timed(lambda: self.box.set_tone(Tone(brightness=next(counter) % 50 / 200)))
                times.append(time.perf_counter() - due)
            return times

        self.window.ai_runner.score()  # loads the networks
        self.settle()
        idle = np.median(frames_while(iter([True] * 60 + [False]).__next__))
        busy = []
        for _ in range(3):
            self.review.step(1)
            self.settle()
            self.window.ai_runner.score()
            busy += frames_while(lambda: self.viewing.display.progress)
        within = np.mean(np.array(busy) <= 3 * idle)
        print(
            f"Frames while scoring: {within:.1%} of {len(busy)} within 3 x {1000 * idle:.1f} ms; "
            f"longest {1000 * max(busy):.0f} ms"
        )

    def worklist(self) -> None:
        self.open(self.exam)
        exam, random, worklist = (
            self.review.entry.exam,
            np.random.default_rng(0),
            self.window.worklist,
        )
        names = ("".join(map(chr, letters)) for letters in random.integers(97, 123, (50_000, 9)))
        exams = (
            replace(exam, identity=n, patient_id=n, patient_name=n.title(), person=n) for n in names
        )
        entries = [Entry(each, score=random.random()) for each in exams]
        self.window.worklist_dock.show()
        gc.freeze()
        times = {
            "Adding": timed(
                lambda: (self.review.entries.add(entries), self.review.list_changed.emit())
            )
        }
        bar = worklist.table.verticalScrollBar()
        times["scrolling"] = max(timed(lambda n=n: bar.setValue(2000 * n)) for n in range(25))
        times["sorting"] = timed(worklist.sort_by_suspicion)
        texts = ("a", "ab", "abc", "ab", "a", "")
        times["each key of a search"] = max(
            timed(lambda t=t: worklist.search.setText(t)) for t in texts
        )
        print(
            "Worklist of 50,000, longest:",
            ", ".join(f"{k} {1000 * v:.0f} ms" for k, v in times.items()),
        )
        self.window.worklist_dock.hide()
        worklist.header.setSortIndicator(-1, worklist.header.sortIndicatorOrder())

    def memory(self) -> None:
        self.window.ai_runner.automatic = True
        self.open(self._manifest(200, scored_every=8))
        sizes = []
        for _ in range(200):
            until(lambda: self.viewing.display.result)
            sizes.append(
                int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()
            )
            self.review.step(1)
        quarters = ", ".join(f"{max(part) / 1e9:.2f}" for part in np.split(np.array(sizes), 4))
        print(f"200 exams in a row, most memory in each 50: {quarters} GB")
        self.window.ai_runner.automatic = False

    def _manifest(self, count: int, scored_every: int) -> Path:
        """Links to one exam's files. Each is decoded; a new spacing has it scored again."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        lines = ["exam_id,path,laterality,view,row_spacing_mm,column_spacing_mm"]
        for number, slot in itertools.product(range(count), Slot):
            (folder / f"{number}{slot}").hardlink_to(self.exam / f"{slot}.dcm")
            spacing = SPACING_MM + 1e-7 * (count + number // scored_every)
            lines.append(f"{number},{number}{slot},{slot[0]},{slot[1:]},{spacing},{spacing}")
        (folder / "manifest.csv").write_text("\n".join(lines))
        return folder / "manifest.csv"


if __name__ == "__main__":
    scratch = Path(tempfile.mkdtemp())
    os.environ["MAMMOVIEW_HOME"] = str(scratch / "home")
    set_up(QApplication([]))
    bench = Bench(scratch)
    for part in sys.argv[1:] or ("start", "memory", "frames", "opening", "scoring", "worklist"):
        getattr(bench, part)()
    bench.viewing.background.shut_down()
    shutil.rmtree(scratch)
