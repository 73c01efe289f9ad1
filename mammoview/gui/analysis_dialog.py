"""Analysing a file of ratings, or a study under its locked plan.

The workers import the statistics and the plots, which are slow to load.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QGridLayout,
    QLineEdit,
    QTextBrowser,
    QWidget,
)

from mammoview.analysis.data import AnalysisError, StudyData
from mammoview.analysis.plan import Plan
from mammoview.gui.analysis_fields import FileField
from mammoview.gui.analysis_form import PlanForm
from mammoview.gui.background import Background, Lane
from mammoview.gui.widgets import confirm, label
from mammoview.jobs.job import Job

if TYPE_CHECKING:
    from mammoview.analysis.results import Analysis


class AnalysisDialog(QDialog):
    def __init__(self, background: Background, parent: QWidget | None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Analyse a reader study")
        self.resize(1240, 720)
        self._background = background
        self._job: Job | None = None
        self._request = 0
        self._study: tuple[StudyData, Plan] | None = None
        self.analysis: Analysis | None = None
        self.ratings = FileField("CSV, xlsx, iMRMC or RJafroc")
        self.truth = FileField("For marks: truth.csv")
        self.where = QLineEdit(placeholderText="All; or such as study=pilot")
        self.ai_reader = QLineEdit(placeholderText="None; or such as CAD")
        self.form = PlanForm()
        self.locked = label("The protocol fixed these options.", style="quiet")
        self.report = QTextBrowser(openLinks=False)
        self.report.setPlaceholderText("The report is shown here.")
        self.report.setStyleSheet("QTextBrowser { background: white; color: #1c2026; }")
        self.status = label(wrap=True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        action = QDialogButtonBox.ButtonRole.ActionRole
        self.analyse_button = buttons.addButton("Analyse", action)
        self.report_button = buttons.addButton("Save report…", action)
        self.export_button = buttons.addButton("Export for other tools…", action)
        self.analyse_button.setDefault(True)

        self._source = QWidget()
        source = QFormLayout(self._source)
        source.setContentsMargins(0, 0, 0, 0)
        source.addRow("Ratings", self.ratings)
        source.addRow("Lesions", self.truth)
        source.addRow("Rows", self.where)
        source.addRow("Reader that is an AI", self.ai_reader)
        layout = QGridLayout(self)
        for row, widget in enumerate((self._source, self.locked, self.form)):
            widget.setFixedWidth(400)
            layout.addWidget(widget, row, 0)
        layout.setRowStretch(3, 1)
        layout.addWidget(self.report, 0, 1, 4, 1)
        layout.addWidget(self.status, 4, 0, 1, 2)
        layout.addWidget(buttons, 5, 0, 1, 2)

        self.ratings.chosen.connect(self._analyse)
        self.analyse_button.clicked.connect(self._analyse)
        self.report_button.clicked.connect(self._save_report)
        self.export_button.clicked.connect(self._export)
        buttons.rejected.connect(self.reject)
        self._use(None)

    def present(self) -> None:
        """Show the dialog for a file of ratings."""
        if self._study:
            self._use(None)
        self.show()
        self.activateWindow()

    def present_study(self, data: StudyData, plan: Plan) -> None:
        """Show the dialog and analyse these data. The plan's options cannot be changed."""
        self._use((data, plan))
        self.show()
        self.activateWindow()
        self._analyse()

    def _use(self, study: tuple[StudyData, Plan] | None) -> None:
        self._study = study
        self.form.offer_modalities([])
        self.form.show_plan(study[1] if study else Plan())
        self.form.setEnabled(not study)
        self._source.setVisible(not study)
        self.locked.setVisible(bool(study))
        self._forget("")

    def _forget(self, status: str) -> None:
        """Drop the result, and any that is on its way."""
        self._request += 1
        if self._job:
            self._job.cancel()
        self._show(self._request, (None, ""))
        self.status.setText(status)

    def _analyse(self) -> None:
        self._forget("Analysing…")
        try:
            work = partial(_analyse, *self._study) if self._study else self._work_on_file()
        except AnalysisError as error:
            self.status.setText(str(error))
            return
        done, failed = partial(self._show, self._request), partial(self._fail, self._request)
        self._job = self._background.start(Lane.ANALYSIS, work, done, failed)

    def _work_on_file(self) -> Callable[[Job], tuple[Analysis, str]]:
        path, (column, equals, value) = self.ratings.path, self.where.text().partition("=")
        if path is None:
            raise AnalysisError("Choose a file of ratings.")
        if column.strip() and not equals:
            raise AnalysisError("Choose rows by a column and a value, such as study=pilot.")
        where, ai_reader = {column: value} if equals else {}, self.ai_reader.text().strip()
        plan = self.form.plan(path.name)
        return partial(_analyse_file, path, self.truth.path, where, ai_reader, plan)

    def _show(self, request: int, outcome: tuple[Analysis | None, str]) -> None:
        if request != self._request:
            return
        self.analysis, page = outcome
        self.report.setHtml(page)
        self.status.setText(self.analysis.primary.method.name if self.analysis else "")
        self.report_button.setEnabled(self.analysis is not None)
        self.export_button.setEnabled(self.analysis is not None)
        if self.analysis:
            self.form.offer_modalities(self.analysis.design.modalities)

    def _fail(self, request: int, problem: str) -> None:
        if request == self._request:
            self.status.setText(problem)

    def _save_report(self) -> None:
        suggestion = str(Path.home() / "report.html")
        name, _ = QFileDialog.getSaveFileName(self, "Save the report", suggestion, "HTML (*.html)")
        if name and self.analysis:
            self._save(partial(_write_report, self.analysis, Path(name)))

    def _export(self) -> None:
        from mammoview.export.study_formats import EXPORT_NAMES

        name = QFileDialog.getExistingDirectory(self, "Folder for the exports")
        if name and self.analysis:
            there = [each for each in EXPORT_NAMES if Path(name, each).exists()]
            if not there or confirm(self, f"{name} already has {', '.join(there)}.", "Replace"):
                self._save(partial(_write_exports, self.analysis, Path(name)))

    def _save(self, work: Callable[[Job], str]) -> None:
        self.status.setText("Saving…")
        self._background.start(Lane.ANALYSIS, work, self.status.setText, self.status.setText)


def _analyse_file(
    path: Path, truth: Path | None, where: dict[str, str], ai_reader: str, plan: Plan, job: Job
) -> tuple[Analysis, str]:
    """On a worker thread, as are the functions below."""
    from mammoview.analysis.files import read_ratings

    return _analyse(read_ratings(path, truth=truth, where=where, ai_reader=ai_reader), plan, job)


def _analyse(data: StudyData, plan: Plan, job: Job) -> tuple[Analysis, str]:
    from mammoview.analysis.run import analyze
    from mammoview.export.study_report import report_html

    job.check()
    analysis = analyze(data, plan)
    job.check()
    return analysis, report_html(analysis, "png")


def _write_report(analysis: Analysis, path: Path, _: Job) -> str:
    from mammoview.export.study_report import write_report

    write_report(analysis, path)
    return f"Saved {path}."


def _write_exports(analysis: Analysis, folder: Path, _: Job) -> str:
    from mammoview.export.study_formats import write_exports

    exported = write_exports(analysis, folder)
    names = ", ".join(path.name for path in exported.files)
    return " ".join([f"Saved {names} in {folder}.", *exported.notes])
