import gc

import pytest
from PySide6.QtWidgets import QFileDialog, QWidget

from mammoview.analysis.plan import Endpoint, Plan
from mammoview.analysis.run import analyze
from mammoview.analysis.sizing import from_pilot, size_study
from mammoview.gui import analysis_dialog
from mammoview.gui.analysis_dialog import AnalysisDialog
from mammoview.gui.background import Background
from mammoview.gui.power_dialog import PowerDialog
from mammoview.stats.power import Hypothesis
from tests.analysis.reference import save, simulate


@pytest.fixture
def parent(qtbot):
    widget = QWidget()
    qtbot.addWidget(widget)
    return widget


@pytest.fixture
def background(parent):
    gc.disable()  # as in the application: a worker must not collect Qt objects
    made = Background(parent)
    yield made
    made.shut_down()
    gc.enable()


@pytest.fixture
def press(qtbot, background):
    def pressed(button=None):
        if button:
            assert button.isEnabled()
            button.click()
        qtbot.waitUntil(lambda: background.idle, timeout=60_000)

    return pressed


@pytest.fixture
def table(tmp_path):
    return save(simulate(0), tmp_path / "ratings.csv")


def test_from_a_file_to_a_report_and_exports(background, parent, press, table, monkeypatch):
    dialog, out = AnalysisDialog(background, parent), table.with_name("out")
    dialog.present()
    dialog.ratings.line.setText(f'"{table}"')
    dialog.form.margin.setText("0,05")
    dialog.form.covariance.choose("delong")
    press(dialog.analyse_button)
    wanted = analyze(simulate(0), Plan(covariance="delong"))
    assert f"p = {wanted.test.p:.4f}" in dialog.report.toPlainText()
    assert "margin of 0.05" in dialog.report.toPlainText()

    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(out / "r.html"), ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(out))
    press(dialog.report_button)
    press(dialog.export_button)
    assert "DeLong" in (out / "r.html").read_text("utf-8")
    assert "mrmcaov.csv" in dialog.status.text()
    (out / "mrmcaov.csv").write_text("kept")
    monkeypatch.setattr(analysis_dialog, "confirm", lambda *_: False)
    press(dialog.export_button)
    assert (out / "mrmcaov.csv").read_text() == "kept"

    table.write_text(table.read_text().replace("False", "maybe", 1))
    press(dialog.analyse_button)
    assert "row 2, column truth" in dialog.status.text()
    assert (dialog.report.toPlainText(), dialog.report_button.isEnabled()) == ("", False)


def test_a_studys_plan_cannot_be_changed(background, parent, press):
    dialog = AnalysisDialog(background, parent)
    plan = Plan(title="<b>Trial</b>", endpoint=Endpoint.SENSITIVITY, recall_threshold=1, margin=0.1)
    dialog.present_study(simulate(1), plan)
    assert dialog.form.plan(plan.title) == plan
    assert not dialog.form.endpoint.isEnabled()
    assert not dialog.ratings.isVisible()
    dialog.form.endpoint.choose("auc")
    press(dialog.analyse_button)
    assert dialog.analysis.plan is plan
    assert "<b>Trial</b>" in dialog.report.toPlainText()


def test_a_result_for_earlier_data_is_never_shown(background, parent, press):
    dialog = AnalysisDialog(background, parent)
    dialog.present_study(simulate(1), Plan())
    dialog.present()
    press()
    assert dialog.analysis is None
    assert dialog.form.isEnabled()


def test_power_from_assumptions_and_from_a_pilot(background, parent, press, table):
    dialog = PowerDialog(background, parent)
    dialog.readers.setText("2; 10")
    press(dialog.calculate_button)
    assert dialog.table.item(0, 1).text() == "too few readers"
    dialog.basis.setCurrentIndex(1)
    dialog.pilot.line.setText(str(table))
    press(dialog.calculate_button)
    (size,) = size_study(from_pilot(simulate(0)), Hypothesis(0.05), [10]).sizes
    assert dialog.table.item(1, 1).text() == str(size.cases)
    for text, message in (("high", "needs a number"), ("80", "between 0 and 1")):
        dialog.power.setText(text)
        press(dialog.calculate_button)
        assert message in dialog.status.text()
        assert dialog.table.rowCount() == 0
