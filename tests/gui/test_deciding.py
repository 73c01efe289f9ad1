import sqlite3
from contextlib import closing

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication, QInputDialog, QLabel, QMessageBox

from mammoview.gui.actions import ACTIONS
from mammoview.store import database
from mammoview.store.records import Decision
from tests.gui.driving import (
    answer_next_question,
    click,
    decide,
    press,
    scores_on_screen,
    screen,
    wait_until_idle,
)
from tests.helpers import centre_of, read_csv
from tests.phantoms import breast, cut_short, write_exam, write_picture


@pytest.fixture
def exams(tmp_path):
    for seed in range(2):
        write_exam(tmp_path / "in" / str(seed), f"<b>{seed}", ["RCC", "LCC"], seed)
    return tmp_path / "in"


@pytest.fixture
def window(qtbot, open_window, exams):
    window = open_window(exams)
    wait_until_idle(qtbot, window)
    return window


def test_missing_views_are_named_and_an_absent_breast_has_no_score(qtbot, open_window, tmp_path):
    window = open_window(write_exam(tmp_path, slots=["LMLO", "LML"]))
    wait_until_idle(qtbot, window)
    assert window.light_box.viewports["RCC"].captions.centre == "No RCC view"
    assert window.extras.text() == "Not shown: LML"
    assert [text.isdigit() for text in scores_on_screen(window).values()] == [False, True, True]
    decide(qtbot, window.form, right="")
    click(qtbot, window.form.save_button)
    assert window.form.status.text().startswith("Revision 1 saved")


def test_a_damaged_view_is_shown_as_damaged_and_stops_scoring(qtbot, open_window, exams):
    cut_short(exams / "0" / "RCC.dcm")
    window = open_window(exams)
    wait_until_idle(qtbot, window)
    right, left = (window.light_box.viewports[slot] for slot in ("RCC", "LCC"))
    assert "damaged" in right.captions.centre
    assert (left.picture.isVisible(), left.captions.ai) == (True, "AI failed")
    assert "RCC.dcm" in window.ai_panel.warnings.text()


def test_a_draft_stays_with_its_own_exam_and_guards_quitting(qtbot, window):
    decide(qtbot, window.form)
    draft = window.form.decision
    press(qtbot, window, Qt.Key.Key_PageDown)
    assert window.form.decision == Decision()
    assert window.worklist.model().index(0, 2).data() == "Not saved"
    press(qtbot, window, Qt.Key.Key_PageUp)
    assert window.form.decision == draft == Decision("1", "5", True, 90)
    answer_next_question("Cancel")
    assert not window.close()


def test_a_correction_is_a_revision_with_its_own_record_of_the_ai(qtbot, window):
    decide(qtbot, window.form)
    press(qtbot, window, "h")
    click(qtbot, window.form.save_button)
    click(qtbot, window.form.save_button)
    qtbot.keyClicks(window.form.comment, "again")
    qtbot.keyClick(window.form.comment, "s", Qt.KeyboardModifier.ControlModifier)
    readings = window.review.readings(window.review.entry)
    assert [each.decision.comment for each in readings] == ["", "again"]
    assert [each.ai_shown[0].outputs for each in readings] == [
        ("scores", "gradcam", "findings"),
        ("scores",),
    ]


def test_another_reader_does_not_see_the_decision(qtbot, window):
    decide(qtbot, window.form)
    click(qtbot, window.form.save_button)
    press(qtbot, window, Qt.Key.Key_PageDown)
    window.form.reader.setFocus()
    qtbot.keyClicks(window.form.reader, "B")
    qtbot.keyClick(window.form.reader, Qt.Key.Key_PageUp)
    assert (window.review.entry, window.form.decision) == (window.review.entries[0], Decision())


def test_a_correction_cannot_pass_to_another_reader(qtbot, window):
    decide(qtbot, window.form)
    click(qtbot, window.form.save_button)
    qtbot.keyClicks(window.form.comment, "more")
    qtbot.keyClicks(window.form.reader, "B\r")
    assert (window.form.reader.text(), window.review.reader) == ("Reader A", "Reader A")
    assert "First save or undo" in window.form.status.text()


def test_the_record_holds_only_what_was_shown_and_survives_a_respelt_name(qtbot, window):
    qtbot.keyClicks(window.form.reader, "ann\r")
    press(qtbot, window, "l")
    wait_until_idle(qtbot, window)
    press(qtbot, window, "h")
    window.form.reader.selectAll()
    qtbot.keyClicks(window.form.reader, "Ann\r")
    assert window.review.entry.ai_shown[0].outputs == ("scores", "gradcam", "findings")


def test_typing_a_category_is_not_a_shortcut(qtbot, window):
    decide(qtbot, window.form, right="4a", left="0")
    assert window.form.decision == Decision("4A", "0", True, 90)
    assert window.review.overlay.kind == "gradcam"


def test_a_search_that_ends_while_the_reader_types_keeps_their_exam(qtbot, window, tmp_path):
    entry = window.review.entry
    with qtbot.waitSignal(window.review.indexed):
        window.review.open([write_exam(tmp_path / "later", "later", ["LCC"])])
        window.form.comment.insertPlainText("typed meanwhile")
    assert (window.review.entry, len(window.review.entries)) == (entry, 3)


def test_a_locked_database_keeps_the_answer_on_screen(qtbot, open_window, exams, home, monkeypatch):
    monkeypatch.setattr(database, "_LOCK_WAIT_SECONDS", 0.05)
    window = open_window(exams)
    wait_until_idle(qtbot, window)
    decide(qtbot, window.form)
    with closing(sqlite3.connect(home / "mammoview.sqlite")) as other:
        other.execute("BEGIN IMMEDIATE")
        click(qtbot, window.form.save_button)
    assert "Not saved" in window.form.status.text()
    assert "locked" in window.form.status.text()
    click(qtbot, window.form.save_button)
    assert window.review.readings(window.review.entry)[0].decision.score == 90


def test_users_text_is_never_markup(window):
    assert window.heading.text().startswith("<b>0")
    showing = [each for each in window.findChildren(QLabel) if "<b>" in each.text()]
    assert {each.textFormat() for each in showing} == {Qt.TextFormat.PlainText}


def test_the_wheel_zooms_both_sides_and_a_right_drag_windows(qtbot, window):
    press(qtbot, window, "h")
    right, left = (window.light_box.viewports[slot] for slot in ("RCC", "LCC"))

    def mass(viewport):
        return centre_of(screen(viewport)[100:-110, :, 1]) + np.array([0, 100])

    start, point = screen(left), QPointF(*mass(left))
    nothing = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    wheel = QWheelEvent(point, point, QPoint(), QPoint(0, 720), *nothing, False)
    QApplication.sendEvent(left.viewport(), wheel)
    qtbot.waitUntil(lambda: screen(left).mean() > 1.5 * start.mean())
    assert mass(left) == pytest.approx(point.toTuple(), abs=5)
    assert mass(right) == pytest.approx((right.width() - point.x(), point.y()), abs=5)
    press(qtbot, window, "=")
    qtbot.waitUntil(lambda: np.array_equal(screen(left), start))
    qtbot.mousePress(left.viewport(), Qt.MouseButton.RightButton, pos=QPoint(50, 300))
    qtbot.mouseMove(left.viewport(), QPoint(50, 200))
    qtbot.mouseRelease(left.viewport(), Qt.MouseButton.RightButton, pos=QPoint(50, 200))
    qtbot.waitUntil(lambda: screen(left).mean() > start.mean() + 10)
    assert "adjusted" in left.captions.details


def test_scoring_can_be_stopped_and_started(qtbot, open_window, exams):
    window = open_window(exams)
    qtbot.waitUntil(window.commands["Stop scoring"].isEnabled)
    window.commands["Stop scoring"].trigger()
    wait_until_idle(qtbot, window)
    assert window.light_box.viewports["LCC"].captions.ai == "AI not run"
    press(qtbot, window, Qt.Key.Key_F5)
    wait_until_idle(qtbot, window)
    assert scores_on_screen(window)["score"].isdigit()


def test_setting_the_spacing_scores_again(qtbot, open_window, tmp_path, monkeypatch):
    window = open_window(write_picture(tmp_path / "L_CC.png", breast()))
    wait_until_idle(qtbot, window)
    viewport, before = window.light_box.viewports["LCC"], window.review.display.result.key
    assert "0.500 mm, assumed" in viewport.captions.details
    monkeypatch.setattr(QInputDialog, "getDouble", lambda *_, **__: (0.3, True))
    window.commands["Set pixel spacing…"].trigger()
    wait_until_idle(qtbot, window)
    assert "0.300 mm, set by user" in viewport.captions.details
    assert window.review.display.result.key != before


def test_a_folder_without_mammograms_says_so(open_window, tmp_path):
    assert open_window(tmp_path).findChild(QMessageBox).text() == "No mammograms were found."


def test_a_batch_can_be_cancelled(qtbot, open_window, tmp_path):
    for seed in range(40):
        write_exam(tmp_path / "in" / str(seed), str(seed), ["LCC"], seed)
    window = open_window()
    window.commands["Batch score…"].trigger()
    dialog = window.batch_dialog
    dialog.source.setText(str(tmp_path / "in"))
    dialog.out.setText(str(tmp_path / "out.csv"))
    click(qtbot, dialog.start_button)
    qtbot.waitUntil(lambda: "left" in dialog.status.text(), timeout=60_000)
    click(qtbot, dialog.cancel_button)
    wait_until_idle(qtbot, window)
    statuses = [row["status"] for row in read_csv(tmp_path / "out.csv")]
    assert (len(statuses), statuses[0], statuses[-1]) == (40, "ok", "failed")
    answer_next_question("Cancel")
    click(qtbot, dialog.start_button)
    assert not dialog.running


def test_no_two_actions_share_a_key():
    keys = [action.keys for action in ACTIONS if action.keys]
    assert len(set(keys)) == len(keys)
