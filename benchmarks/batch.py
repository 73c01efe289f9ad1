"""Time batches through the command line and the window, and try them with kills and damage.

python -m benchmarks.batch [PART ...]     the part `speed` needs a screen
"""

import csv
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch

import mammoview
from benchmarks.baselines import plain_gradcam, plain_picture
from benchmarks.scoring import frames, seconds
from mammoview.exams.loading import load_exam
from mammoview.exams.model import Slot
from mammoview.scoring.inputs import prepare_inputs
from mammoview.scoring.models import Models
from mammoview.scoring.scorer import Scorer
from mammoview.scoring.weights import load_network
from tests.phantoms import UPRIGHT, breast, cut_short, write_dicom

COPIES = 14
# Decoding runs this many exams ahead: it is free for the first, and over for the last.
_AHEAD = 4
SCORE = [sys.executable, "-m", "mammoview", "score"]


def write_filled_exam(folder: Path) -> None:
    """Four uncompressed views of 3328 x 2560 at 70 µm, whose breast fills 65% of the frame."""
    y, x = np.ogrid[:3328, :2560]
    thickness = np.sqrt(np.clip(1 - (x / 2200) ** 2 - ((y - 1664) / 1600) ** 2, 0, 1))
    texture = cv2.resize(np.random.default_rng(0).random((208, 160)), (2560, 3328))
    left = ((thickness > 0) * (600 + 1500 * thickness + 900 * texture)).astype(np.uint16)
    for slot in UPRIGHT:
        pixels = left if slot[0] == "L" else left[:, ::-1]
        write_dicom(
            folder / f"{slot}.dcm",
            slot,
            pixels,
            ImagerPixelSpacing=[0.07, 0.07],
            WindowCenter=2048,
            WindowWidth=4096,
        )


def copies_of(folder: Path, first: int) -> Path:
    """Each has a spacing of its own, so that no stored result is used."""
    lines = ["exam_id,path,laterality,view,row_spacing_mm,column_spacing_mm"]
    for number in range(first, first + COPIES):
        spacing = 0.07 + 1e-8 * number
        lines += [f"{number},{each}.dcm,{each[0]},{each[1:]},{spacing},{spacing}" for each in Slot]
    (folder / f"{first}.csv").write_text("\n".join(lines))
    return folder / f"{first}.csv"


def rows_so_far() -> int:
    journals = Path(os.environ["MAMMOVIEW_HOME"], "batches").glob("*.jsonl")
    return sum(path.read_bytes().count(b"\n") for path in journals)


def pace(is_running: Callable[[], object], wait: Callable[[], object]) -> float:
    """Seconds an exam, while decoding and scoring overlap."""
    first_seen: dict[int, float] = {}
    while is_running():
        try:
            first_seen.setdefault(rows_so_far(), time.perf_counter())
        except FileNotFoundError:  # the batch has just ended
            break
        wait()
    first, last = _AHEAD // 2, COPIES - _AHEAD
    return (first_seen[last] - first_seen[first]) / (last - first)


def speed(folder: Path) -> None:
    from PySide6.QtCore import QEventLoop, QTimer
    from PySide6.QtWidgets import QApplication

    from mammoview.gui.application import set_up
    from mammoview.gui.window import MainWindow

    write_filled_exam(folder)
    models, loaded = Models.open(), load_exam(mammoview.open_exams(folder).exams[0])
    started = time.perf_counter()
    command = [*SCORE, copies_of(folder, 0), "--out", folder / "a", "--maps", folder / "maps"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        by_command = pace(lambda: process.poll() is None, partial(time.sleep, 0.02))
    whole = time.perf_counter() - started

    set_up(QApplication([]))
    window, loop = MainWindow(models), QEventLoop()
    window.dialogs.show_batch()
    dialog = window.dialogs.batch
    dialog.source.setText(str(copies_of(folder, COPIES)))
    dialog.out.setText(str(folder / "b"))
    dialog.start_button.click()
    by_window = pace(
        lambda: dialog.running, lambda: (QTimer.singleShot(20, loop.quit), loop.exec())
    )
    window.close()

    networks = seconds(
        partial(Scorer(models).run_prepared, prepare_inputs(loaded.images, models)), 4
    )
    transformer, multipatch = map(load_network, models.bundles)
    shape = frames(loaded, models.multipatch.card.preprocessing.pixel_size_um)[0]
    square = (models.transformer.card.preprocessing.square_px,) * 2

    def plainly() -> None:
        pictures = [plain_picture(image.path) for image in loaded.exam.images]
        for picture in pictures:
            plain_gradcam(
                multipatch, cv2.resize(picture, shape[::-1], interpolation=cv2.INTER_AREA)
            )
        small = [cv2.resize(each, square, interpolation=cv2.INTER_AREA) for each in pictures]
        transformer(torch.from_numpy(np.stack(small))[None])

    plain = seconds(plainly)
    print(f"An exam: networks alone {networks:.2f} s, plain libraries {plain:.1f} s")
    for name, taken in (("Command line", by_command), ("Window", by_window)):
        print(f"{name}: {taken:.2f} s, {taken / networks:.2f} times the networks,", end=" ")
        print(f"{plain / taken:.1f}x faster than plainly")
    print(f"The command's start took {whole - COPIES * by_command:.1f} s")


def write_small_exams(folder: Path, count: int) -> None:
    """Every twentieth is cut short."""
    pixels = breast()[::3, ::3].copy()
    for number in range(count):
        who = {"PatientID": str(number), "StudyInstanceUID": f"1.{number}"}
        path = write_dicom(
            folder / f"{number}.dcm", pixels=pixels, ImagerPixelSpacing=[0.25, 0.25], **who
        )
        if number % 20 == 0:
            cut_short(path)


def kills(folder: Path, count: int = 2000) -> None:
    write_small_exams(folder / "in", count)
    command, sizes = [*SCORE, folder / "in", "--out", folder / "out.csv"], []
    for stop_at in (count // 5, count // 2, 2 * count):
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None and (rows := rows_so_far()) < stop_at:
                if stop_at > count and rows > 0.55 * count:
                    sizes.append(
                        int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * 4096 / 1e9
                    )
                time.sleep(0.5)
            process.kill()
    with (folder / "out.csv").open() as file:
        rows = list(csv.DictReader(file))
    exams = len({row["exam_id"] for row in rows})
    statuses = dict(Counter(row["status"] for row in rows))
    print(f"Killed twice: {len(rows)} rows for {exams} exams, {statuses}")
    print(
        "Most memory in each third of the last run, GB:",
        *(f"{max(e):.2f}" for e in np.array_split(sizes, 3)),
    )


def indexing(folder: Path) -> None:
    times = []
    for count in (500, 5000):
        write_small_exams(folder / str(count), count)
        times.append(seconds(partial(mammoview.open_exams, folder / str(count)), 2))
    few, many = times
    print(f"Indexing 500 files {few:.2f} s, 5,000 {many:.2f} s: {many / few:.1f} times")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("speed", "indexing", "kills"):
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["MAMMOVIEW_HOME"] = str(Path(scratch, "home"))
            globals()[part](Path(scratch))
