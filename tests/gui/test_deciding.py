import json
import logging
import sqlite3
import sys
from contextlib import closing

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox

from mammoview.exams.geometry import transform_points
from mammoview.gui.application import report_faults
from mammoview.gui.background import Lane
from mammoview.gui.history_dialog import HistoryDialog
from mammoview.store import database
from mammoview.store.records import Decision
from tests.gui.driving import (
    answer_next_question,
    click,
    column,
    decide,
    drag,
    press,
    readings,
    save,
    titles,
    type_keys,
    viewport,
    wait_until_idle,
    wheel,
)
from tests.helpers import read_csv
from tests.phantoms import breast, write_dicom, write_exam, write_picture

Key = Qt.Key


def test_a_whole_read_from_the_keyboard(qtbot, window):
    qtbot.keyClicks(window.reader, "Ann\r")
    wait_until_idle(qtbot, window)
    press(qtbot, window, "d")
    type_keys(qtbot, "4a\t0\tc\ty\t85\tspiculated")
    qtbot.keyClick(window.form.comment, Key.Key_Return, Qt.KeyboardModifier.ControlModifier)
    wait_until_idle(qtbot, window)
    assert readings(window)[0].decision == Decision("4A", "0", True, 85, "spiculated", "C")
    assert (window.review.entry.exam.patient_id, window.desk.decision) == ("<b>1", Decision())
    assert window.viewing.overlay.kind == "gradcam", "typing 4A must not run the shortcut A"
    press(qtbot, window, "1", control=True)
    press(qtbot, window, Key.Key_Return, control=True)
    wait_until_idle(qtbot, window)
    assert readings(window, 1)[0].decision == Decision("1", "1", False, 0)
    assert column(window, "Status") == ["Read", "Read"]
    assert window.status.message.text() == "No unread exam is left in the list."


def test_an_incomplete_decision_stays_on_screen(qtbot, window):
    decide(qtbot, window, left="")
    click(qtbot, window.form.save_button)
    assert window.form.status.text() == "Not saved. Choose a BI-RADS category for the left breast."
    assert window.review.entry is window.review.entries.all[0]


def test_a_draft_stays_with_its_own_exam_and_guards_quitting(qtbot, window):
    decide(qtbot, window)
    press(qtbot, window, Key.Key_PageDown)
    assert (window.desk.decision, window.form.score.text()) == (Decision(), "")
    assert column(window, "Status") == ["Not saved", "Unread"]
    press(qtbot, window, Key.Key_PageUp)
    assert (window.desk.decision, window.form.score.text()) == (Decision("1", "5", True, 90), "90")
    answer_next_question("Cancel")
    assert not window.close()


def test_a_draft_survives_a_crash(qtbot, open_window, window):
    decide(qtbot, window, comment="half done")
    press(qtbot, window, "m")
    drag(qtbot, viewport(window, "LCC"), (50, 300), (50, 300))
    qtbot.waitUntil(lambda: not window.ledger.autosave.isActive())
    wait_until_idle(qtbot, window)
    after = open_window()  # the first was never closed
    wait_until_idle(qtbot, after)
    assert after.welcome.links[0].text() == "Go on with unsaved decisions: 1"
    click(qtbot, after.welcome.links[0])
    wait_until_idle(qtbot, after)
    assert after.desk.decision == window.desk.decision
    assert (after.form.comment.toPlainText(), len(viewport(after, "LCC").figures)) == (
        "half done",
        1,
    )


def test_corrections_are_revisions_in_the_history_and_the_export(
    qtbot, window, tmp_path, monkeypatch
):
    decide(qtbot, window, comment="=1+1")
    save(qtbot, window)
    save(qtbot, window)
    qtbot.keyClicks(window.form.score, "\b\b40")
    save(qtbot, window)
    press(qtbot, window, "h", control=True)
    wait_until_idle(qtbot, window)
    tree = window.findChild(HistoryDialog).revisions
    rows = [tree.topLevelItem(row) for row in range(tree.topLevelItemCount())]
    assert [(row.text(2), row.text(7)) for row in rows] == [("2", "40"), ("1", "90")]
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "out.csv"), ""))
    window.commands["Export readings…"].trigger()
    wait_until_idle(qtbot, window)
    exported = [
        (r["revision"], r["latest"], r["score"], r["comment"])
        for r in read_csv(tmp_path / "out.csv")
    ]
    assert exported == [("1", "0", "90", "'=1+1"), ("2", "1", "40", "'=1+1")]


def test_the_record_holds_all_of_the_ai_that_was_shown(qtbot, open_window, tmp_path):
    window = open_window(write_exam(tmp_path, slots=["LCC"]), ai=True)
    wait_until_idle(qtbot, window)
    decide(qtbot, window, right="")
    press(qtbot, window, "h")
    save(qtbot, window)
    qtbot.keyClicks(window.form.comment, "again")
    save(qtbot, window)
    outputs = [each.ai_shown[0].outputs for each in readings(window)]
    assert outputs == [("scores", "gradcam", "findings"), ("scores",)]


@pytest.mark.parametrize("is_saved", [False, True])
def test_another_reader_sees_neither_decision_nor_draft(qtbot, window, is_saved):
    decide(qtbot, window)
    if is_saved:
        save(qtbot, window)
    qtbot.keyClicks(window.reader, "B\r")
    wait_until_idle(qtbot, window)
    assert (window.desk.decision, column(window, "Status")[0]) == (Decision(), "Unread")
    qtbot.keyClicks(window.reader, "\b\r")
    wait_until_idle(qtbot, window)
    assert window.desk.decision == Decision("1", "5", True, 90)


def test_a_name_can_come_after_the_answers(qtbot, window):
    decide(qtbot, window, reader="")
    qtbot.keyClicks(window.reader, "Ann")
    save(qtbot, window)
    assert [each.reader for each in readings(window)] == ["Ann"]
    assert window.form.status.text().startswith("Revision 1 saved")


def test_a_search_that_ends_while_the_reader_types_keeps_their_exam(qtbot, window, tmp_path):
    entry = window.review.entry
    with qtbot.waitSignal(window.review.indexed):
        window.review.open([write_exam(tmp_path / "later", "later", ["LCC"])])
        window.form.comment.insertPlainText("typed meanwhile")
    assert (window.review.entry, len(window.review.entries.all)) == (entry, 3)


def test_a_locked_database_keeps_the_answer_on_screen(qtbot, open_window, exams, home, monkeypatch):
    monkeypatch.setattr(database, "_LOCK_WAIT_SECONDS", 0.05)
    window = open_window(exams)
    decide(qtbot, window)
    wait_until_idle(qtbot, window)
    with closing(sqlite3.connect(home / "mammoview.sqlite")) as other:
        other.execute("BEGIN IMMEDIATE")
        click(qtbot, window.form.save_button)
        wait_until_idle(qtbot, window)
    assert window.form.status.text().startswith("Not saved.")
    assert "locked" in window.form.status.text()
    save(qtbot, window)
    assert readings(window)[0].decision.score == 90


def test_save_warns_of_an_image_that_was_never_shown(qtbot, open_window, tmp_path):
    write_exam(tmp_path, StudyInstanceUID="1.2.3")
    write_dicom(tmp_path / "extra", "LML")
    window = open_window(tmp_path)
    decide(qtbot, window)
    answer_next_question("Cancel")
    save(qtbot, window)
    assert readings(window) == []
    answer_next_question("Save anyway")
    save(qtbot, window)
    for _ in range(3):
        press(qtbot, window, ",")
    wait_until_idle(qtbot, window)
    assert titles(window) == ["LML"]
    qtbot.keyClicks(window.form.comment, "seen now")
    save(qtbot, window)
    assert [each.unseen for each in readings(window)] == [("LML",), ()]


@pytest.mark.parametrize("key", ["m", "b", "e"])
def test_a_finding_is_stored_in_the_file_s_pixels(qtbot, open_window, tmp_path, monkeypatch, key):

    path = write_dicom(
        tmp_path / "in" / "turned", "RCC", breast().T.copy(), PatientOrientation="L\\A"
    )
    window, corners = open_window(path), np.array([(150.0, 90.0), (190.0, 130.0)])
    view = viewport(window, "RCC")
    decide(qtbot, window, right="4", left="")
    press(qtbot, window, key)
    drag(qtbot, view, *transform_points(view.file_to_screen, corners))
    save(qtbot, window)
    assert "Give finding 1 on RCC a type and a score" in window.form.status.text()
    press(qtbot, window, "z", control=True)
    assert view.figures == []
    drag(qtbot, view, *transform_points(view.file_to_screen, corners))
    type_keys(qtbot, "d\t70\r")
    assert view.figures[0].text == "1 distortion 70"
    press(qtbot, window, Key.Key_Backspace)
    assert view.figures == []
    press(qtbot, window, "z", control=True)
    save(qtbot, window)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "out.csv"), ""))
    window.commands["Export readings…"].trigger()
    wait_until_idle(qtbot, window)
    (mark,) = json.loads(read_csv(tmp_path / "out.csv")[0]["marks"])
    assert (mark["view"], mark["kind"], mark["score"]) == ("RCC", "distortion", 70)
    assert mark["end"] == pytest.approx(corners[1], abs=1.5)
    assert mark["start"] == pytest.approx(corners[int(key == "m")], abs=1.5)


@pytest.mark.parametrize(
    ("keys", "category"), [("44", "4"), ("4c", "4C"), ("15", "5"), ("4a4", "4")]
)
def test_a_typed_category_is_exact(qtbot, window, keys, category):
    press(qtbot, window, "d")
    type_keys(qtbot, keys)
    assert window.desk.decision.birads_right == category


def test_keys_meant_for_the_images_never_become_answers(qtbot, window):
    press(qtbot, window, "d")
    type_keys(qtbot, "5")
    wheel(viewport(window, "LCC"), (50, 50), 1)
    type_keys(qtbot, "1d")
    assert window.desk.decision.birads_right == "5"
    qtbot.keyClick(window.focusWidget(), Key.Key_PageDown)
    type_keys(qtbot, "2")
    assert window.desk.decision == Decision()


def test_filling_in_as_normal_keeps_answers_and_contradictions_are_queried(qtbot, window):
    decide(qtbot, window, right="", recall="", score="")
    press(qtbot, window, "1", control=True)
    assert window.desk.decision == Decision("1", "5", False, 0)
    answer_next_question("Cancel")
    save(qtbot, window)
    answer_next_question("Discard")
    window.commands["Discard changes…"].trigger()
    assert (readings(window), window.desk.decision) == ([], Decision())


def test_a_draft_does_not_pass_to_other_images_in_the_same_files(qtbot, open_window, tmp_path):
    window = open_window(write_picture(tmp_path / "L_CC.png", breast(seed=1)))
    decide(qtbot, window, right="")
    window.review.open([write_picture(tmp_path / "L_CC.png", breast(seed=2))])
    wait_until_idle(qtbot, window)
    assert (column(window, "Status"), window.desk.decision) == (["Unread"], Decision())


def test_a_draft_found_for_one_reader_does_not_reach_the_next(qtbot, open_window, window, exams):
    decide(qtbot, window)
    press(qtbot, window, Key.Key_PageDown)
    wait_until_idle(qtbot, window)
    other = open_window(exams / "1")
    other.review.open([exams / "0"])
    qtbot.keyClicks(other.reader, "B\r")
    wait_until_idle(qtbot, other)
    assert column(other, "Status") == ["Unread", "Unread"]


def test_an_exam_that_gains_images_is_unread_again(qtbot, open_window, exams):
    window = open_window(exams / "0" / "RCC.dcm")
    decide(qtbot, window, right="4", left="")
    save(qtbot, window)
    for path in (exams / "0", exams / "0" / "RCC.dcm"):
        window.review.open([path])
        wait_until_idle(qtbot, window)
        assert (column(window, "Status"), column(window, "Views")) == (["Unread"], ["4"])
        assert "Images were added" in window.form.status.text()
    assert viewport(window, "RCC").captions.warning == ""


def test_undo_does_not_bring_back_another_exam_s_comment(qtbot, window):
    window.form.comment.setFocus()
    type_keys(qtbot, "x\b")
    press(qtbot, window, Key.Key_PageDown)
    window.form.comment.undo()
    assert window.desk.decision == Decision()


def test_a_fault_is_logged_without_its_text(qtbot, window, home, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(logging.getLogger("mammoview"), "handlers", [])
    report_faults()

    def fail(_):
        raise KeyError(window.review.entry.exam.patient_id)

    window.viewing.background.start(Lane.INDEX, fail, print, fail)
    wait_until_idle(qtbot, window)
    log = (home / "mammoview.log").read_text()
    assert (log.count("in fail"), "<b>0" in log) == (2, False)
    assert window.findChild(QMessageBox).text().startswith("Unexpected KeyError")
    logging.getLogger("mammoview").handlers[0].close()
