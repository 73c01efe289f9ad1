"""The whole job on real exams with the shipped weights."""

import threading

import numpy as np
import pytest
from PySide6.QtCore import Qt

from mammoview.exams.demo import demo_folders
from mammoview.exams.geometry import transform_points
from mammoview.exams.model import Slot
from mammoview.store.records import Decision
from tests.gui.driving import (
    click,
    coloured,
    column,
    decide,
    out_of_100,
    press,
    readings,
    save,
    scores_on_screen,
    screen,
    wait_until_idle,
)
from tests.helpers import read_csv


def test_review_decide_reopen_and_batch(qtbot, open_window, scorer, demo_exams, tmp_path):
    window = open_window(ai=True)
    window.commands["Open demo exams"].trigger()
    qtbot.waitUntil(lambda: window.review.entry is not None)
    press(qtbot, window, Qt.Key.Key_PageDown)
    wait_until_idle(qtbot, window)

    viewports = sorted(window.light_box.viewports, key=lambda each: each.x())
    assert [each.captions.title for each in viewports] == ["RCC", "LCC", "RMLO", "LMLO"]
    for viewport, wall in zip(viewports, (-10, 10, -10, 10), strict=True):
        middle = screen(viewport)[viewport.height() // 2, :, 1]
        assert middle[wall] > middle[-2 * wall] + 30
    expected = scorer.scores(scorer.run(demo_exams[1].images))
    assert (window.heading.text().split()[0], scores_on_screen(window)) == (
        "P_00820",
        out_of_100(expected),
    )
    assert str(scorer.device) in window.status.device.text()

    for key, kind in (("g", "gradcam"), ("a", "attention")):
        press(qtbot, window, key)
        display = window.viewing.display
        slot = max(
            display.exam.slots, key=lambda slot: display.result.maps[slot, kind].values.max()
        )
        heatmap, viewport = display.result.maps[slot, kind], viewports[list(Slot).index(slot)]
        cell = np.array(np.unravel_index(heatmap.values.argmax(), heatmap.values.shape))[::-1] + 0.5
        x, y = transform_points(viewport.file_to_screen @ heatmap.to_file, cell)
        assert coloured(viewport)[int(y), int(x)] > 30
    press(qtbot, window, "h")
    assert [coloured(each).max() for each in viewports] == [0] * 4
    assert viewports[0].captions.ai == "AI overlay hidden"

    decide(qtbot, window, comment="Mass, upper outer")
    save(qtbot, window)
    assert window.close()

    window = open_window(*demo_folders())
    press(qtbot, window, Qt.Key.Key_PageDown)
    wait_until_idle(qtbot, window)
    assert window.review.service.device is None, "the stored result should have been used"
    assert scores_on_screen(window) == out_of_100(expected)
    assert window.desk.decision == Decision("1", "5", True, 90, "Mass, upper outer")
    assert column(window, "Status") == ["Unread", "Read"]
    assert column(window, "AI")[1] == out_of_100(expected)["score"]
    (reading,) = readings(window, 1)
    assert reading.reader == "Reader A"
    assert reading.seconds > 0
    assert [shown.outputs for shown in reading.ai_shown] == [
        ("scores", "gradcam", "findings", "attention")
    ]

    window.commands["Batch score…"].trigger()
    dialog = window.dialogs.batch
    qtbot.keyClicks(dialog.source, str(demo_folders()[0].parent))
    qtbot.keyClicks(dialog.out, str(tmp_path / "scores.csv"))
    click(qtbot, dialog.start_button)
    wait_until_idle(qtbot, window)
    assert dialog.status.text().startswith("2 scored, 0 failed")
    rows = {row["patient_id"]: row for row in read_csv(tmp_path / "scores.csv")}
    assert float(rows["P_00820"]["score"]) == pytest.approx(expected.score, abs=1e-5)
    assert rows["P_00173"]["status"] == "ok"


def test_switching_exams_while_scoring(qtbot, open_window, scorer, demo_exams, monkeypatch):
    """Each result is held back until the test lets it go, so the first arrives late for certain."""
    expected = {each.exam.exam_id: scorer.run(each.images) for each in demo_exams}
    window = open_window(ai=True)
    review, real_score = window.review, window.review.service.score
    finished = {exam_id: threading.Event() for exam_id in expected}
    released = {exam_id: threading.Event() for exam_id in expected}

    def held_back(loaded, job):
        result = real_score(loaded, job)
        finished[loaded.exam.exam_id].set()
        released[loaded.exam.exam_id].wait(120)
        return result

    monkeypatch.setattr(review.service, "score", held_back)
    frames = []

    def check_frame():
        viewports, display = window.light_box.viewports, window.viewing.display
        if display is None:
            assert viewports == []
            return
        shown = {each.pyramid.image.source for each in viewports if each.pyramid}
        assert shown <= set(display.exam.images)
        frames.append((display.exam.exam_id, display.result is not None))
        if display.result is None:
            assert not any(text.isdigit() for text in scores_on_screen(window).values())
            assert not any(each.wash or each.figures for each in viewports)
            return
        outcome = expected[display.exam.exam_id]
        assert scores_on_screen(window) == out_of_100(scorer.scores(outcome))
        for key, heatmap in outcome.maps.items():
            assert display.result.maps[key].values == pytest.approx(heatmap.values, abs=1e-3)

    window.viewing.changed.connect(check_frame)
    review.open(demo_folders())
    qtbot.waitUntil(finished["P_00173"].is_set, timeout=120_000)
    assert window.light_box.viewports[1].captions.ai == "AI running…"
    press(qtbot, window, Qt.Key.Key_PageDown)
    qtbot.waitUntil(lambda: window.viewing.display.loaded is not None, timeout=60_000)
    released["P_00173"].set()
    qtbot.waitUntil(finished["P_00820"].is_set, timeout=120_000)
    assert not any(has_result for _, has_result in frames)
    released["P_00820"].set()
    wait_until_idle(qtbot, window)
    assert frames[-1] == ("P_00820", True)
    press(qtbot, window, Qt.Key.Key_PageUp)
    assert frames[-1] == ("P_00173", False)
    wait_until_idle(qtbot, window)
    assert frames[-1] == ("P_00173", True)
