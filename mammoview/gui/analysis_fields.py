"""The inputs that the analysis and the power dialogs share."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QComboBox,
    QFileDialog,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QWidget,
)

from mammoview.analysis.data import AnalysisError
from mammoview.analysis.plan import Endpoint


class FileField(QWidget):
    chosen = Signal()

    def __init__(self, placeholder: str) -> None:
        super().__init__()
        self.line = QLineEdit(placeholderText=placeholder)
        browse = QPushButton("Choose…", autoDefault=False)
        browse.clicked.connect(self._browse)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.line)
        layout.addWidget(browse)

    @property
    def path(self) -> Path | None:
        typed = self.line.text().strip().strip('"')  # Windows puts quotes around a copied path
        return Path(typed).expanduser() if typed else None

    def _browse(self) -> None:
        kinds = "Tables (*.csv *.tsv *.txt *.xlsx *.imrmc);;All files (*)"
        if name := QFileDialog.getOpenFileName(self, "Choose a table", self.line.text(), kinds)[0]:
            self.line.setText(name)
            self.chosen.emit()


class NumberField(QLineEdit):
    """Takes a decimal point or comma, and may be empty."""

    def __init__(self, title: str, value: float | None = None, placeholder: str = "") -> None:
        super().__init__(placeholderText=placeholder)
        self.title = title
        self.set_value(value)

    def set_value(self, value: float | None) -> None:
        self.setText("" if value is None else f"{value:g}")

    def optional(self) -> float | None:
        return self.required() if self.text().strip() else None

    def required(self) -> float:
        try:
            return float(self.text().replace(",", "."))
        except ValueError:
            raise AnalysisError(f"{self.title} needs a number.") from None


class Choice(QComboBox):
    """Labels for words."""

    def __init__(self, labels: dict[str, str]) -> None:
        super().__init__()
        for word, text in labels.items():
            self.addItem(text, str(word))

    @property
    def word(self) -> str:
        return str(self.currentData())

    def choose(self, word: str | None) -> None:
        self.setCurrentIndex(self.findData(str(word or "")))


def endpoint_choice() -> Choice:
    return Choice({"": "AUC, or wAFROC area for marks"} | {each: each.label for each in Endpoint})


def effects_choice() -> Choice:
    """Its word is what is fixed."""
    return Choice({"": "Both random", "readers": "Fixed readers", "cases": "Fixed cases"})
