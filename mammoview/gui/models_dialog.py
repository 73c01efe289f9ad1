"""AI > Models: each bundle's card, adding a bundle, and choosing the active pair."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QPlainTextEdit,
    QWidget,
)

from mammoview.errors import MammoViewError, explain
from mammoview.gui.ai_runner import AiRunner
from mammoview.gui.background import Lane
from mammoview.gui.review import Review
from mammoview.gui.widgets import label
from mammoview.jobs.job import Job
from mammoview.scoring.card import Bundle
from mammoview.scoring.models import ROLES, Models, add_to_library, library
from mammoview.scoring.wording import describe_models


class ModelsDialog(QDialog):
    def __init__(self, review: Review, runner: AiRunner, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Models")
        self.resize(720, 560)
        self._review, self._runner = review, runner
        self._bundles: dict[str, Bundle] = {}
        self.choices = {role: QComboBox() for role in ROLES}
        self.cards = QPlainTextEdit(readOnly=True)
        self.status = label(style="warning", wrap=True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.add_button = buttons.addButton("Add bundle…", QDialogButtonBox.ButtonRole.ActionRole)
        self.use_button = buttons.addButton("Use these", QDialogButtonBox.ButtonRole.ActionRole)
        layout = QFormLayout(self)
        for title, choice in zip(("Multi-view", "Patch-based"), self.choices.values(), strict=True):
            layout.addRow(title, choice)
            choice.activated.connect(self._describe)
        for widget in (self.cards, self.status, buttons):
            layout.addRow(widget)
        self.add_button.clicked.connect(self._add)
        self.use_button.clicked.connect(self._use)
        buttons.rejected.connect(self.hide)

    def present(self) -> None:
        self._list(*self._review.service.models.bundles)
        self.show()
        self.activateWindow()

    @property
    def _chosen(self) -> Models:
        return Models(*(self._bundles[choice.currentText()] for choice in self.choices.values()))

    def _list(self, *selected: Bundle) -> None:
        bundles, problems = library()
        self._bundles = {bundle.card.id: bundle for bundle in (*selected, *bundles)}
        for role, choice in self.choices.items():
            choice.clear()
            choice.addItems(
                [name for name, each in self._bundles.items() if each.card.role == role]
            )
        self.status.setText("\n".join(problems))
        self._describe()

    def _describe(self) -> None:
        self.cards.setPlainText(describe_models(self._chosen))
        self.use_button.setEnabled(self._chosen.ids != self._review.service.models.ids)

    def _add(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Folder of a bundle"):
            self.status.setText("Checking the bundle…")
            work = partial(_check_and_copy, Path(folder))
            self._review.background.start(Lane.SCORE, work, self._added, self.status.setText)

    def _added(self, bundle: Bundle) -> None:
        self._list(bundle, *self._chosen.bundles)

    def _use(self) -> None:
        self._runner.set_models(self._chosen)
        self._describe()
        try:
            self._chosen.make_active()
        except (MammoViewError, OSError) as error:
            self.status.setText(f"In use now, but not remembered. {explain(error)}")


def _check_and_copy(folder: Path, _: Job) -> Bundle:
    """On a worker thread."""
    return add_to_library(folder)
