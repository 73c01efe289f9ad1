"""How many readers and cases a study needs.

The worker imports the statistics, which are slow to load.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QHBoxLayout,
    QHeaderView,
    QLineEdit,
    QTableWidget,
    QTableWidgetItem,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from mammoview.analysis.assumptions import READER_COUNTS, Assumptions
from mammoview.analysis.data import AnalysisError
from mammoview.analysis.plan import Endpoint, Plan
from mammoview.gui.analysis_fields import FileField, NumberField, effects_choice, endpoint_choice
from mammoview.gui.background import Background, Lane
from mammoview.gui.widgets import label
from mammoview.jobs.job import Job

if TYPE_CHECKING:
    from mammoview.analysis.summary import Table

_ASSUMED = {
    "auc": "AUC",
    "positive_share": "Share of positive cases",
    "interaction": "Modality-by-reader variance",
    "r1": "Correlation r1",
    "r2_less_r3": "Correlations r2 - r3",
}


class PowerDialog(QDialog):
    def __init__(self, background: Background, parent: QWidget | None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Readers and cases for a study")
        self.resize(900, 500)
        self._background = background
        self.assumed = {
            name: NumberField(title, getattr(Assumptions, name)) for name, title in _ASSUMED.items()
        }
        self.error_variance = NumberField("Error variance in 100 cases", placeholder="From the AUC")
        self.pilot = FileField("CSV, xlsx, iMRMC or RJafroc")
        self.endpoint = endpoint_choice()
        self.effect = NumberField("True difference", 0.05)
        self.margin = NumberField("Margin", placeholder="For non-inferiority, such as 0.05")
        self.power = NumberField("Wanted power", 0.8)
        self.alpha = NumberField("Two-sided significance level", 0.05)
        self.readers = QLineEdit(", ".join(map(str, READER_COUNTS)))
        self.fixed = effects_choice()
        self.heading, self.status = label(wrap=True), label(wrap=True)
        self.table = QTableWidget()
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.verticalHeader().hide()
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.calculate_button = buttons.addButton("Calculate", buttons.ButtonRole.ActionRole)
        self.calculate_button.setDefault(True)

        self.basis = QTabWidget()
        assumed, pilot, inputs = QFormLayout(), QFormLayout(), QFormLayout()
        for title, form in (("From assumptions", assumed), ("From a pilot", pilot)):
            page = QWidget()
            page.setLayout(form)
            self.basis.addTab(page, title)
        for field in (*self.assumed.values(), self.error_variance):
            assumed.addRow(field.title, field)
        pilot.addRow("Ratings", self.pilot)
        pilot.addRow("Endpoint", self.endpoint)
        inputs.addRow(self.basis)
        for field in (self.effect, self.margin, self.power, self.alpha):
            inputs.addRow(field.title, field)
        inputs.addRow("Numbers of readers", self.readers)
        inputs.addRow("Readers and cases", self.fixed)
        results = QVBoxLayout()
        for widget in (self.heading, self.table, self.status, buttons):
            results.addWidget(widget)
        layout = QHBoxLayout(self)
        layout.addLayout(inputs, 1)
        layout.addLayout(results, 1)

        self.calculate_button.clicked.connect(self._calculate)
        buttons.rejected.connect(self.reject)

    def present(self) -> None:
        self.show()
        self.activateWindow()

    def _calculate(self) -> None:
        self.heading.clear()
        self.table.setRowCount(0)
        try:
            work = self._work()
        except AnalysisError as error:
            self._end(str(error))
            return
        self.status.setText("Calculating…")
        self.calculate_button.setEnabled(False)
        self._background.start(Lane.ANALYSIS, work, self._show, self._end)

    def _work(self) -> Callable[[Job], Table]:
        source: Assumptions | tuple[Path, Plan]
        if self.basis.currentIndex() == 0:
            values = {name: field.required() for name, field in self.assumed.items()}
            source = Assumptions(**values, error_variance=self.error_variance.optional())
        elif self.pilot.path:
            word = self.endpoint.word
            source = self.pilot.path, Plan(endpoint=Endpoint(word) if word else None)
        else:
            raise AnalysisError("Choose the pilot's ratings.")
        counts = re.findall(r"[^,;\s]+", self.readers.text())
        if not all(each.isdecimal() and len(each) < 6 for each in counts):
            raise AnalysisError("Give whole numbers of readers, such as 6, 8, 10.")
        hypothesis = {
            "effect": self.effect.required(),
            "margin": self.margin.optional(),
            "alpha": self.alpha.required(),
            "fixed_readers": self.fixed.word == "readers",
            "fixed_cases": self.fixed.word == "cases",
        }
        return partial(_size, source, hypothesis, list(map(int, counts)), self.power.required())

    def _show(self, sizes: Table) -> None:
        self.heading.setText(sizes.title)
        self.table.setColumnCount(len(sizes.columns))
        self.table.setHorizontalHeaderLabels(sizes.columns)
        self.table.setRowCount(len(sizes.rows))
        for row, cells in enumerate(sizes.rows):
            for column, text in enumerate(cells):
                self.table.setItem(row, column, QTableWidgetItem(text))
        self._end(sizes.note)

    def _end(self, status: str) -> None:
        self.status.setText(status)
        self.calculate_button.setEnabled(True)


def _size(
    source: Assumptions | tuple[Path, Plan],
    hypothesis: dict[str, Any],
    readers: list[int],
    power: float,
    _: Job,
) -> Table:
    """On a worker thread."""
    from mammoview.analysis import sizing
    from mammoview.analysis.files import read_ratings
    from mammoview.analysis.summary import sizing_table
    from mammoview.stats.power import Hypothesis

    if isinstance(source, Assumptions):
        basis = sizing.from_assumptions(source)
    else:
        basis = sizing.from_pilot(read_ratings(source[0]), source[1])
    return sizing_table(sizing.size_study(basis, Hypothesis(**hypothesis), readers, power))
