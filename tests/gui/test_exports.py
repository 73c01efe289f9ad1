import cv2
import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox

from mammoview.gui.exports import WITH_IDENTITY
from tests.gui.driving import decide, drag, press, save, screen, type_keys, wait_until_idle
from tests.helpers import output_of
from tests.phantoms import breast, write_exam, write_picture

WHO = {"PatientName": "<b>Secret^Name", "PatientBirthDate": "19510203", "StudyDate": "20200102"}
SECRETS = ("<b>Secret Name", "ID-77", "1951-02-03", "2020-01-02")


@pytest.fixture
def export(qtbot, monkeypatch, tmp_path):
    def exported(window, action, with_identity=False):
        def choose(_, __, suggested, kinds):
            assert not any(secret in suggested for secret in SECRETS)
            default, other = kinds.split(";;")
            assert WITH_IDENTITY in other
            return str(tmp_path / "exported"), other if with_identity else default

        monkeypatch.setattr(QFileDialog, "getSaveFileName", choose)
        window.commands[action].trigger()
        wait_until_idle(qtbot, window)
        return tmp_path / "exported"

    return exported


def test_the_pdf_is_one_page_and_names_the_patient_only_when_asked(
    qtbot, open_window, export, tmp_path, models
):
    window = open_window(write_exam(tmp_path / "in", "ID-77", ["RCC", "LCC"], **WHO), ai=True)
    wait_until_idle(qtbot, window)
    press(qtbot, window, "b")
    drag(qtbot, window.light_box.viewports[1], (20, 280), (70, 330))
    type_keys(qtbot, "m\t80\r")
    decide(qtbot, window, comment="<img src=x> =1+1")
    window.desk.edit(comment=window.desk.decision.comment + "\nmore" * 40 + " last")
    pdf = export(window, "Export exam as PDF…")
    assert "Decision (not saved)" in " ".join(output_of("pdftotext", pdf, "-").split())
    save(qtbot, window)
    text = " ".join(output_of("pdftotext", export(window, "Export exam as PDF…"), "-").split())
    score = f"Exam {100 * window.viewing.display.result.scores.score:.0f}"
    wanted = ("Left breast: BI-RADS 5", "on LCC: mass, score 80", "<img src=x> =1+1", "more last")
    assert [each for each in (*wanted, score, "No RMLO", *models.ids) if each not in text] == []
    assert [each for each in (*SECRETS, "1.2.3.0", "not saved") if each in text] == []
    assert "Pages: 1 " in " ".join(output_of("pdfinfo", pdf).split())

    def label_brightness():
        output_of("pdfimages", "-png", pdf, tmp_path / "image")
        left = cv2.imread(str(tmp_path / "image-001.png"))
        return left[: len(left) // 10, -left.shape[1] // 4 :].max()

    assert label_brightness() == 0
    text = output_of("pdftotext", export(window, "Export exam as PDF…", with_identity=True), "-")
    assert [each for each in SECRETS if each not in " ".join(text.split())] == []
    assert label_brightness() > 100


def test_the_png_shows_the_layout_and_is_the_same_for_any_patient(open_window, export, tmp_path):
    pictures = []
    for name in ("ID-77", "Another"):
        window = open_window(write_exam(tmp_path / name, name, **WHO))
        before = screen(window.light_box.pane)
        # As after maximising. Qt delivers it on the next grab, and the captions are made anew.
        window.light_box.pane.setAttribute(Qt.WidgetAttribute.WA_PendingResizeEvent)
        pictures += [
            cv2.imread(str(export(window, "Export layout as PNG…", asked)))[..., ::-1]
            for asked in (False, True)
        ]
        assert np.array_equal(screen(window.light_box.pane), before)
        assert np.array_equal(pictures[-1], before)
    assert np.array_equal(pictures[0], pictures[2])
    assert not np.array_equal(pictures[1], pictures[3])
    middle = len(before) // 2
    assert np.array_equal(pictures[2][middle], before[middle])


def test_dicom_results_from_the_file_menu(qtbot, open_window, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "out"))
    for source in (
        write_exam(tmp_path / "in", slots=["LCC"]),
        write_picture(tmp_path / "L_CC.png", breast()),
    ):
        window = open_window(source)
        window.commands["Export AI results as DICOM…"].trigger()
        wait_until_idle(qtbot, window)
        assert len(list((tmp_path / "out").glob("*/*.dcm"))) == 3
    assert "not a DICOM file" in window.findChild(QMessageBox).text()
