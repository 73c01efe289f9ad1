import sqlite3
from collections import Counter
from contextlib import closing

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QDialog,
    QFileDialog,
    QInputDialog,
    QLabel,
    QPlainTextEdit,
    QWidget,
    QWizard,
)

from mammoview import open_exams
from mammoview.gui.analysis_dialog import AnalysisDialog
from mammoview.gui.study.contact_dialog import ContactDialog
from mammoview.gui.study.coordinator_dialog import CoordinatorDialog
from mammoview.gui.study.designer import Designer
from mammoview.gui.study.sign_in import SignInDialog
from mammoview.gui.study.window import StudyWindow
from mammoview.store import database
from tests.gui.driving import (
    answer_next_question,
    click,
    coloured,
    drag,
    press,
    scores_on_screen,
    type_keys,
    wait_until_idle,
)
from tests.helpers import read_csv
from tests.studies.making import PASSWORD, SECRETS, create, read, sign_in, write_cases, write_table

Key = Qt.Key


@pytest.fixture
def study_window(qtbot, open_window, monkeypatch):
    windows = []
    monkeypatch.setattr("mammoview.gui.study.window._LEAST_SECONDS", 0)

    def opened(session=None, window=None):
        windows.append(window := window or StudyWindow(session))
        window.resize(1366, 768)
        window.show()
        wait_until_idle(qtbot, window)
        click(qtbot, window.notice.go_button)
        wait_until_idle(qtbot, window)
        return window

    yield opened
    for window in windows:
        window.close()
        window.deleteLater()


def answer(qtbot, window, category="2", recall="n", score=10):
    press(qtbot, window, "d")
    type_keys(qtbot, f"{category}\t{category}\t\t{recall}\t{score}")
    press(qtbot, window, Key.Key_Return, control=True)
    wait_until_idle(qtbot, window)


def all_text(window):
    texts = [repr(each.captions) for each in window.light_box.viewports]
    for each in (window, *window.findChildren(QWidget)):
        texts += [each.windowTitle(), each.toolTip(), each.accessibleName()]
        if isinstance(each, QLabel | QAbstractButton):
            texts.append(each.text())
        if isinstance(each, QPlainTextEdit):
            texts.append(each.toPlainText())
    return "\n".join(
        [*texts, *(f"{each.text()} {each.toolTip()}" for each in window.findChildren(QAction))]
    )


@pytest.mark.parametrize("design", ["unaided", "sequential"])
def test_no_action_breaks_the_blind(qtbot, study_window, tmp_path, monkeypatch, design):
    cases = write_cases(tmp_path / "source", 2)
    created = create(
        cases,
        design=design,
        readers=["Ann", "Bartholomew"],
        ai={"outputs": ["scores", "findings", "gradcam", "attention"]},
    )
    read(sign_in(created, "Bartholomew"))
    window = study_window(sign_in(created))
    monkeypatch.setattr(QInputDialog, "getDouble", lambda *_: (0, False))
    actions = [each for each in window.findChildren(QAction) if each.text() != "Quit"]
    for menu in (each.menu() for each in window.commands.values() if each.menu()):
        menu.aboutToShow.emit()
        actions += menu.actions()
    assert len(actions) > 35
    for action in [
        each for each in actions if each.text() not in ("Fill in as normal", "Save and next")
    ]:
        action.trigger()
        wait_until_idle(qtbot, window)
        if window.viewing.display is None:
            click(qtbot, window.notice.go_button)
            wait_until_idle(qtbot, window)
        text, viewports = all_text(window), window.light_box.viewports
        assert not [
            word
            for word in (*SECRETS, "1.2.3", "Bartholomew", str(tmp_path), "lesion ")
            if word in text
        ], action.text()
        assert not any(each.isdigit() for each in scores_on_screen(window).values())
        assert {each.captions.ai for each in viewports if each.pyramid} == {"AI withheld"}
        assert all(coloured(each).max() < 30 for each in viewports if each.pyramid)
        others = [
            each
            for each in QApplication.topLevelWidgets()
            if each.isVisible() and each is not window
        ]
        assert {type(each).__name__ for each in others} <= {"KeysDialog", "Pane"}
    if design == "sequential":
        for dialog in window.findChildren(QDialog):
            dialog.close()
        answer(qtbot, window)
        assert scores_on_screen(window)["score"].isdigit()
        assert window.light_box.viewports[0].captions.ai.startswith("Grad-CAM")
        answer(qtbot, window)
        assert (window.viewing.display.result, scores_on_screen(window)["score"].isdigit()) == (
            None,
            False,
        )


def test_a_reader_resumes_at_the_same_case_and_idle_time_does_not_count(
    qtbot, study_window, tmp_path
):
    questions = [{"text": "Sure?", "choices": ["low", "high"]}]
    created = create(
        write_cases(tmp_path, 2), idle_seconds=1.0, questions=questions, design="unaided"
    )
    window = study_window(sign_in(created))
    exam = window.viewing.display.exam
    press(qtbot, window, "d")
    type_keys(qtbot, "5")
    worked = window.desk.work.seconds
    qtbot.waitUntil(window.notice.isVisible)
    assert (window.light_box.viewports, window.desk.work.seconds < worked + 0.6) == ([], True)
    window.close()
    window = study_window(sign_in(created))
    window.idleness.setInterval(60_000)
    assert (window.viewing.display.exam, window.desk.decision.birads_right) == (exam, "5")
    answer(qtbot, window)
    assert window.form.status.text() == "Not saved. Answer: Sure?"
    qtbot.keyClicks(window.form.answers["Sure?"], "h")
    click(qtbot, window.form.save_button)
    wait_until_idle(qtbot, window)
    (saved,), events = created.coordinator.records()
    assert saved.decision.answers == (("Sure?", "high"),)
    assert [each.what for each in events][:4] == [
        "signed in",
        "showed Overview (RCC LCC); AI withheld",
        "paused for idleness",
        "signed out",
    ]


def test_no_ai_and_no_next_case_until_the_answer_is_on_disk(
    qtbot, study_window, tmp_path, monkeypatch
):
    monkeypatch.setattr(database, "_LOCK_WAIT_SECONDS", 0.05)
    created = create(write_cases(tmp_path, 2))
    window = study_window(sign_in(created))
    with closing(sqlite3.connect(created.coordinator.study.database.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        press(qtbot, window, ".")
        press(qtbot, window, ".")
        answer(qtbot, window, score=42)
        answer_next_question("Cancel")
        assert not window.close()
    assert "locked" in window.form.status.text()
    assert (window.viewing.display.withheld, window.form.score.text()) == (True, "42")
    click(qtbot, window.form.save_button)
    wait_until_idle(qtbot, window)
    assert (scores_on_screen(window)["left"], window.form.score.text()) == ("71", "42")
    assert window.form.status.text().startswith("Your first answer is locked")
    monkeypatch.setattr("mammoview.gui.study.window._LEAST_SECONDS", 60)
    click(qtbot, window.form.save_button)
    wait_until_idle(qtbot, window)
    answers, events = created.coordinator.records()
    assert len(answers) == 1, "the second half of a double-click must not save the aided read"
    assert any(each.what.startswith("showed CC") for each in events)


def test_three_readers_at_two_sites(qtbot, open_window, study_window, data, tmp_path, monkeypatch):
    """From the designer to the report. Only unaided are some scripted answers wrong."""
    exams = data / "exams" / "mini-ddsm"
    found = {exam.exam_id: exam.folder.parent.name == "Cancer" for exam in open_exams(exams).exams}
    truth = write_table(tmp_path / "truth.csv", ("exam_id", "truth"), *found.items())
    main = open_window()
    main.commands["Design a study…"].trigger()
    designer = main.findChild(Designer)
    qtbot.keyClicks(designer.fields["title"], "Mini")
    designer.fields["exams"].setPlainText(str(exams))
    designer.fields["truth"].line.setText(str(truth))
    ai = write_table(tmp_path / "ai.csv", ("exam_id", "score"), *((each, 0.5) for each in found))
    qtbot.keyClicks(designer.fields["ai.table"].line, str(ai))
    designer.fields["readers"].setPlainText("Ann\nBo\nCy")
    for _ in designer.pageIds()[1:]:
        click(qtbot, designer.button(QWizard.WizardButton.NextButton))
    for field in designer.passwords:
        qtbot.keyClicks(field, PASSWORD)
    click(qtbot, designer.button(QWizard.WizardButton.FinishButton))
    wait_until_idle(qtbot, main)
    passwords = dict(
        line.strip().split(": ") for line in designer.outcome.toPlainText().splitlines()[-3:]
    )
    click(qtbot, designer.button(QWizard.WizardButton.FinishButton))
    desk = main.findChild(CoordinatorDialog)

    def use(text):
        wait_until_idle(qtbot, main)
        click(qtbot, desk.buttons[text])
        wait_until_idle(qtbot, main)

    use("Check the images…")
    sheet = desk.findChild(ContactDialog)
    sheet.sheet.setCurrentRow(0)
    wait_until_idle(qtbot, main)
    drag(qtbot, sheet.picture, (5, 5), (60, 40))
    click(qtbot, sheet.mask_button)
    while sheet.next_button.isEnabled():
        assert not sheet.confirm_button.isEnabled()
        click(qtbot, sheet.next_button)
        wait_until_idle(qtbot, main)
    click(qtbot, sheet.confirm_button)
    wait_until_idle(qtbot, main)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    use("Write packages…")
    key = desk._coordinator.key

    for number, (reader, password) in enumerate(passwords.items()):
        if reader == "Bo":
            monkeypatch.setenv("MAMMOVIEW_HOME", str(tmp_path / "second site"))
        entrance = open_window()
        entrance.commands["Read in a study…"].trigger()
        dialog = entrance.findChild(SignInDialog)
        if reader != "Ann":
            monkeypatch.setattr(
                QFileDialog,
                "getOpenFileName",
                lambda *_, r=reader: (str(tmp_path / f"{r}.mammostudy"), ""),
            )
            click(qtbot, dialog.package_button)
        wait_until_idle(qtbot, entrance)
        qtbot.keyClicks(dialog.password, f"{password}\r")
        qtbot.waitUntil(lambda e=entrance: e.studies.reading is not None)
        window = study_window(window=entrance.studies.reading)
        assert not entrance.isVisible()
        for position in range(2 * len(found)):
            display = window.viewing.display
            is_cancer = key.cases[display.exam.identity.split()[0]].truth.malignant
            assert display.withheld == (position % 2 == 0) == (display.result is None)
            recalls = is_cancer != (display.withheld and position % (8 + 2 * number) == 0)
            answer(qtbot, window, *(("4", "y", 80) if recalls else ("1", "n", 10)))
        assert window.notice.status.text().startswith("All done")
        if reader != "Ann":
            monkeypatch.setattr(
                QFileDialog, "getSaveFileName", lambda *_, r=reader: (str(tmp_path / r), "")
            )
            click(qtbot, window.notice.results_button)
            wait_until_idle(qtbot, window)
        window.close()

    monkeypatch.setattr(
        QFileDialog,
        "getOpenFileNames",
        lambda *_: ([str(tmp_path / e) for e in ("Bo", "Cy", "Bo")], ""),
    )
    use("Merge results…")
    assert desk.messages.toPlainText().endswith(
        "from Bo: 48\nNew answers from Cy: 48\nNew answers from Bo: 0"
    )
    assert [desk.readers.topLevelItem(row).text(1) for row in range(3)] == ["48 of 48 reads"] * 3
    use("Analyse…")
    assert "Obuchowski" in desk.findChild(AnalysisDialog).report.toPlainText()
    (tmp_path / "export").mkdir()
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "export"))
    use("Export…")
    rows = read_csv(tmp_path / "export" / "answers.csv")
    wrong = Counter(
        (row["reader"], row["modality"]) for row in rows if row["recall"] != row["truth"]
    )
    assert wrong == {("Ann", "unaided"): 6, ("Bo", "unaided"): 5, ("Cy", "unaided"): 4}
    assert {row["exam_id"]: row["truth"] == "1" for row in rows} == found
    assert "Obuchowski" in (tmp_path / "export" / "report.html").read_text()
