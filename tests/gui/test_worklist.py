import shutil

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox
from sklearn.metrics import roc_auc_score

from mammoview.gui.assign_dialog import AssignDialog
from tests.gui.driving import (
    answer_next_question,
    click,
    column,
    decide,
    press,
    save,
    scores_on_screen,
    titles,
    viewport,
    wait_until_idle,
)
from tests.helpers import read_csv
from tests.phantoms import breast, write_dicom, write_exam, write_picture

Key = Qt.Key


def start_batch(qtbot, window, source, out):
    window.commands["Batch score…"].trigger()
    dialog = window.dialogs.batch
    dialog.source.setText(str(source))
    dialog.out.setText(str(out))
    click(qtbot, dialog.start_button)
    return dialog


def test_search_filter_and_next_unread(qtbot, open_window, tmp_path):
    for seed, name in enumerate(("Ames^Ann", "Bell^Bo", "Ames^Cy")):
        write_exam(
            tmp_path / str(seed),
            str(seed),
            ["LCC"],
            seed,
            PatientName=name,
            StudyDate=f"202{seed}0101",
        )
    window = open_window(tmp_path)
    press(qtbot, window, Key.Key_PageDown)
    decide(qtbot, window, right="")
    save(qtbot, window)
    press(qtbot, window, Key.Key_PageUp)
    press(qtbot, window, "n")
    assert window.review.entry.exam.patient_name == "Ames Cy"
    press(qtbot, window, "f", control=True)
    qtbot.keyClicks(window.worklist.search, "AMES")
    assert column(window, "Date") == ["2020-01-01", "2022-01-01"]
    qtbot.keyClicks(window.worklist.search, " 2020\r")
    assert window.review.entry.exam.patient_name == "Ames Ann"
    window.worklist.search.clear()
    qtbot.keyClicks(window.worklist.filter, "R")
    assert column(window, "Patient") == ["Bell Bo  1"]
    assert window.review.entry.exam.patient_name == "Ames Ann", "a filter must not change the exam"


def test_the_next_exams_are_ready_and_the_list_sorts_by_suspicion(qtbot, open_window, tmp_path):
    for seed in range(5):
        write_dicom(
            tmp_path / str(seed), pixels=breast(seed=seed, mass=seed % 2), PatientID=str(seed)
        )
    window = open_window(tmp_path, ai=True)
    wait_until_idle(qtbot, window)
    assert [text.isdigit() for text in column(window, "AI")] == [True] * 3 + [False] * 2
    assert [text.isdigit() for text in scores_on_screen(window).values()] == [False, True, True]
    press(qtbot, window, Key.Key_PageDown)
    assert viewport(window, "LCC").pyramid.image.source.path.name == "1", "it was decoded ahead"
    window.commands["Score the whole worklist"].trigger()
    wait_until_idle(qtbot, window)
    again = open_window(tmp_path)
    again.commands["Sort by suspicion"].trigger()
    assert column(again, "AI") == sorted(column(window, "AI"), key=int, reverse=True)


def test_scoring_can_be_stopped_and_started(qtbot, open_window, tmp_path):
    window = open_window(write_dicom(tmp_path / "a"), ai=True)
    qtbot.waitUntil(window.commands["Stop scoring"].isEnabled)
    window.commands["Stop scoring"].trigger()
    wait_until_idle(qtbot, window)
    assert viewport(window, "LCC").captions.ai == "AI not run"
    press(qtbot, window, Key.Key_F5)
    wait_until_idle(qtbot, window)
    assert scores_on_screen(window)["score"].isdigit()


def test_an_unknown_side_is_asked_for_remembered_and_scored(qtbot, open_window, tmp_path):
    source = write_picture(tmp_path / "IMG1.png", breast())
    before = source.read_bytes()
    window = open_window(tmp_path, ai=True)
    wait_until_idle(qtbot, window)
    assert (titles(window), window.viewing.display.result) == (["??"], None)
    click(qtbot, window.question)
    dialog = window.findChild(AssignDialog)
    assert not dialog.assign_button.isEnabled()
    qtbot.keyClicks(dialog.side, "R")
    qtbot.keyClicks(dialog.view, "M")
    click(qtbot, dialog.assign_button)
    wait_until_idle(qtbot, window)
    assert [text.isdigit() for text in scores_on_screen(window).values()] == [True, True, False]
    assert not window.question.isVisible()
    assert "set by user" in viewport(open_window(tmp_path), "RMLO").captions.details
    assert source.read_bytes() == before


def test_a_moved_folder_is_relinked_and_keeps_its_readings(qtbot, open_window, exams, monkeypatch):
    window = open_window()
    urls = QMimeData()
    urls.setUrls([QUrl.fromLocalFile(exams)])
    how = (
        Qt.DropAction.MoveAction | Qt.DropAction.CopyAction,
        urls,
        Qt.MouseButton.LeftButton,
        Qt.KeyboardModifier.ShiftModifier,
    )
    QApplication.sendEvent(window, QDragEnterEvent(QPoint(9, 9), *how))
    QApplication.sendEvent(window, drop := QDropEvent(QPointF(9, 9), *how))
    wait_until_idle(qtbot, window)
    assert drop.dropAction() is Qt.DropAction.CopyAction
    decide(qtbot, window)
    save(qtbot, window)
    moved = shutil.move(exams, exams.with_name("moved"))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(moved))
    window.commands["Relink moved folder…"].trigger()
    wait_until_idle(qtbot, window)
    assert (column(window, "Status"), window.review.entry.exam.folder) == (
        ["Read", "Unread"],
        moved / "0",
    )

    later = open_window()
    wait_until_idle(qtbot, later)
    assert [link.text()[-2:] for link in later.welcome.links] == ["ed", "in"]
    answer_next_question("Find it")
    click(qtbot, later.welcome.links[1])
    wait_until_idle(qtbot, later)
    assert (column(later, "Status"), later.settings.recent) == (["Read", "Unread"], [[moved]])


def test_a_folder_without_mammograms_says_so(open_window, tmp_path):
    assert open_window(tmp_path).findChild(QMessageBox).text() == "No mammograms were found."


def test_a_batch_can_be_cancelled(qtbot, open_window, tmp_path):
    for seed in range(40):
        write_exam(tmp_path / "in" / str(seed), str(seed), ["LCC"], seed)
    window = open_window()
    dialog = start_batch(qtbot, window, tmp_path / "in", tmp_path / "out.csv")
    qtbot.waitUntil(lambda: "left" in dialog.status.text(), timeout=60_000)
    click(qtbot, dialog.cancel_button)
    wait_until_idle(qtbot, window)
    statuses = [row["status"] for row in read_csv(tmp_path / "out.csv")]
    assert (len(statuses), statuses[0], statuses[-1]) == (40, "ok", "failed")
    answer_next_question("Cancel")
    click(qtbot, dialog.start_button)
    assert not dialog.running


def test_a_batch_fills_a_table_that_sorts_and_opens_exams(qtbot, open_window, tmp_path):
    lines = ["exam_id,path,laterality,view,malignant"]
    for n in range(4):
        write_dicom(tmp_path / str(n), pixels=breast(seed=n, mass=n % 2))
        lines.append(f"exam {n},{n},L,CC,{n % 2}")
    (tmp_path / "manifest.csv").write_text("\n".join([*lines, "lost,nowhere,L,CC,1"]))
    window = open_window()
    dialog = start_batch(qtbot, window, tmp_path / "manifest.csv", tmp_path / "out.csv")
    wait_until_idle(qtbot, window)
    results, rows = dialog.results, read_csv(tmp_path / "out.csv")[:4]
    area = roc_auc_score([0, 1, 0, 1], [float(row["score"]) for row in rows])
    assert results.roc.plotItem.titleLabel.text == f"AUC {area:.2f}, 4 labelled exams"
    assert sum(results.histogram.plotItem.items[0].opts["height"]) == 4
    results.table.sortByColumn(1, Qt.SortOrder.DescendingOrder)
    assert "No such file" in results.model.index(4, 5).data()
    place = results.table.visualRect(results.model.index(0, 0)).center()
    qtbot.mouseClick(results.table.viewport(), Qt.MouseButton.LeftButton, pos=place)
    qtbot.mouseDClick(results.table.viewport(), Qt.MouseButton.LeftButton, pos=place)
    wait_until_idle(qtbot, window)
    assert (
        window.review.entry.exam.exam_id
        == max(rows, key=lambda row: float(row["score"]))["exam_id"]
    )
    assert scores_on_screen(window)["score"] == results.model.index(0, 1).data()
