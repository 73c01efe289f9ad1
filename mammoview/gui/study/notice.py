"""The page between cases: instructions, progress, and the way on."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QHBoxLayout,
    QPlainTextEdit,
    QProgressBar,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from mammoview.gui.widgets import label
from mammoview.studies.records import Brief
from mammoview.studies.session import Standing

_ALWAYS = (
    "A saved answer cannot be changed. You can quit at any time and go on at the same case. "
    "The clock stops while you pause. F1 lists the keys."
)


class Notice(QWidget):
    def __init__(self, brief: Brief, is_away: bool) -> None:
        """`is_away` where results have to be sent back to the coordinator."""
        super().__init__()
        self._is_away = is_away
        self.progress, self.status = QProgressBar(textVisible=False), label(wrap=True)
        self.go_button = QPushButton("Start", autoDefault=True)
        self.go_button.setEnabled(False)
        self.go_button.setObjectName("primary")
        self.results_button = QPushButton("Save results to send back…")
        marks = " Mark each place that you recall for." * brief.asks_for_marks
        instructions = QPlainTextEdit(
            f"{brief.instructions}\n\n{_ALWAYS}{marks}".strip(), readOnly=True
        )
        buttons = QHBoxLayout()
        buttons.addWidget(self.go_button)
        buttons.addWidget(self.results_button)
        column = QWidget()
        column.setFixedSize(620, 440)
        layout = QVBoxLayout(column)
        heading = label(brief.title, "score", wrap=True)
        for widget in (
            heading,
            label(brief.reader, "quiet"),
            instructions,
            self.progress,
            self.status,
        ):
            layout.addWidget(widget)
        layout.addLayout(buttons)
        QVBoxLayout(self).addWidget(column, alignment=Qt.AlignmentFlag.AlignCenter)
        self.results_button.setVisible(is_away)

    def show_standing(self, standing: Standing) -> None:
        self.progress.setRange(0, standing.total)
        self.progress.setValue(standing.done)
        end = (
            "All done. Thank you." + " Please save your results and send them back." * self._is_away
        )
        self.status.setText(f"Saved: {standing}." if standing.task else end)
        self.go_button.setText("Go on" if standing.done else "Start")
        self.go_button.setEnabled(standing.task is not None and standing.opens_at is None)
