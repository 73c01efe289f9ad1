"""The ordinary window's dialogs. Each is imported and built when it is first wanted."""

import shutil
from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QInputDialog, QWidget

import mammoview
from mammoview.exams.model import SPACING_RANGE_MM
from mammoview.gui.ai_runner import AiRunner
from mammoview.gui.history_dialog import HistoryDialog
from mammoview.gui.review import Review
from mammoview.gui.widgets import tell
from mammoview.hanging.protocols import DEFAULT_PROTOCOL, own_protocols_folder, protocol_files
from mammoview.locations import data_folder
from mammoview.store.corrections import save_spacing

if TYPE_CHECKING:
    from mammoview.gui.batch_dialog import BatchDialog
    from mammoview.gui.models_dialog import ModelsDialog


class Dialogs(QObject):
    said = Signal(str)

    def __init__(self, review: Review, runner: AiRunner, window: QWidget) -> None:
        super().__init__(window)
        self._review, self._runner, self._window = review, runner, window

    @cached_property
    def batch(self) -> "BatchDialog":
        from mammoview.gui.batch_dialog import BatchDialog

        dialog = BatchDialog(self._review, self._window)
        dialog.ended.connect(lambda text: self.said.emit(f"Batch: {text}"))
        dialog.ended.connect(lambda _: self._review.look_up_again())
        return dialog

    @cached_property
    def models(self) -> "ModelsDialog":
        from mammoview.gui.models_dialog import ModelsDialog

        return ModelsDialog(self._review, self._runner, self._window)

    @property
    def batch_is_running(self) -> bool:
        return "batch" in vars(self) and self.batch.running

    def show_batch(self) -> None:
        self.batch.show()
        self.batch.activateWindow()

    def show_models(self) -> None:
        self.models.present()

    def show_analysis(self) -> None:
        from mammoview.gui.analysis_dialog import AnalysisDialog

        AnalysisDialog(self._review.background, self._window).present()

    def show_power(self) -> None:
        from mammoview.gui.power_dialog import PowerDialog

        PowerDialog(self._review.background, self._window).present()

    def show_history(self) -> None:
        if entry := self._review.entry:
            HistoryDialog(self._review, entry.exam, self._window).show()

    def show_about(self) -> None:
        version = f"Version {mammoview.__version__}. Data: {data_folder()}"
        tell(self._window, f"{mammoview.__doc__}\n\n{version}")

    def ask_spacing(self) -> None:
        review, display = self._review, self._review.viewing.display
        if display is None:
            return
        question = (
            "Millimetres between pixels, for this exam's images that state none\n(0 to assume):"
        )
        shown = list(display.loaded.images.values()) if display.loaded else []
        now = shown[0].spacing.row_mm if shown else 0
        millimetres, accepted = QInputDialog.getDouble(
            self._window, "Pixel spacing", question, now, 0, SPACING_RANGE_MM[1], 4, step=0.005
        )
        if accepted and review.entry and review.entry.exam is display.exam:
            store = partial(save_spacing, review.database, display.exam, millimetres or None)
            review.correct(store, display.exam.images[0].path)

    def edit_protocols(self) -> None:
        """Open the user's folder of protocols, with a copy to start from."""
        folder = own_protocols_folder()
        if not folder.exists():
            folder.mkdir()
            shutil.copyfile(protocol_files()[DEFAULT_PROTOCOL], folder / "mine.toml")
        self.said.emit(f"Edit the files in {folder}, then choose one under View.")
        QDesktopServices.openUrl(QUrl.fromLocalFile(folder))
