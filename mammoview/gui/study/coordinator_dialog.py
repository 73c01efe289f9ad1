"""The coordinator's view: progress, packages, merging and results."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QDialog,
    QFileDialog,
    QGridLayout,
    QPlainTextEdit,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from mammoview.export.study_tables import write_study
from mammoview.gui.analysis_dialog import AnalysisDialog
from mammoview.gui.background import Background, Lane, without_job
from mammoview.gui.study.contact_dialog import ContactDialog
from mammoview.gui.widgets import confirm, label
from mammoview.jobs.job import Job
from mammoview.jobs.study_exchange import merge_each, write_packages
from mammoview.studies.coordinator import Coordinator
from mammoview.studies.ratings import study_data
from mammoview.studies.records import Key
from mammoview.studies.session import Standing


class CoordinatorDialog(QDialog):
    revision_wanted = Signal(object)

    def __init__(self, coordinator: Coordinator, background: Background, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Coordinate a study")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(820, 520)
        self._coordinator, self._background = coordinator, background
        self.heading, self.status = label(wrap=True), label(style="quiet")
        self.readers = QTreeWidget()
        self.readers.setRootIsDecorated(False)
        self.readers.setHeaderLabels(["Reader", "Progress"])
        self.readers.setColumnWidth(0, 180)
        self.messages = QPlainTextEdit(readOnly=True)
        self.buttons: dict[str, QPushButton] = {}
        layout = QGridLayout(self)
        steps = {
            "Check the images…": self._check_images,
            "Change the protocol…": self._revise,
            "Write packages…": self._package,
            "Merge results…": self._merge,
            "New password for reader": self._reset_password,
            "Analyse…": self._analyse,
            "Export…": self._export,
            "Back up…": self._back_up,
            "Close": self.close,
        }
        for row, (text, run) in enumerate(steps.items(), start=1):
            self.buttons[text] = QPushButton(text, autoDefault=False)
            self.buttons[text].clicked.connect(run)
            layout.addWidget(self.buttons[text], row, 1)
        layout.addWidget(self.heading, 0, 0, 1, 2)
        layout.addWidget(self.readers, 1, 0, 5, 1)
        layout.addWidget(self.messages, 6, 0, 5, 1)
        layout.addWidget(self.status, 11, 0, 1, 2)
        layout.setColumnStretch(0, 1)
        self._refresh()

    def _start(self, work: Callable[[Job], Any], on_done: Callable[[Any], None]) -> None:
        def ended(callback: Callable[[Any], None], value: object) -> None:
            self.status.clear()
            callback(value)
            self._refresh()

        self.status.setText("Working…")
        self._background.start(
            Lane.ANALYSIS,
            work,
            partial(ended, on_done),
            partial(ended, self._say),
            lambda progress: self.status.setText(str(progress)),
            owner=self,
        )

    def _say(self, lines: str | Sequence[object]) -> None:
        self.messages.appendPlainText(
            lines if isinstance(lines, str) else "\n".join(map(str, lines))
        )

    def _refresh(self) -> None:
        find = partial(_overview, self._coordinator)
        self._background.start(Lane.ANALYSIS, find, self._show, self._say, owner=self)

    def _show(self, overview: tuple[Key, bool, dict[str, Standing]]) -> None:
        key, is_locked, progress = overview
        protocol = key.protocol
        state = "The protocol is locked." if is_locked else "The protocol can still be changed."
        due = "" if key.is_confirmed else " Check the images before anyone reads."
        self.heading.setText(
            f"{protocol.title}: {protocol.design}, {len(key.cases)} cases. {state}{due}"
        )
        self.buttons["Change the protocol…"].setEnabled(not is_locked)
        self.buttons["Write packages…"].setEnabled(key.is_confirmed)
        self.readers.clear()
        for reader, standing in progress.items():
            QTreeWidgetItem(self.readers, [reader, str(standing)])

    def _check_images(self) -> None:
        dialog = ContactDialog(self._coordinator, self._background, self)
        dialog.finished.connect(self._refresh)
        dialog.open()

    def _revise(self) -> None:
        self.revision_wanted.emit(self._coordinator)
        self.close()

    def _package(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Folder for the packages"):
            self._start(partial(write_packages, self._coordinator, None, Path(folder)), self._say)

    def _merge(self) -> None:
        kinds = "Results (*.mammoresults);;All files (*)"
        if names := QFileDialog.getOpenFileNames(self, "Results to merge", "", kinds)[0]:
            merge = partial(merge_each, self._coordinator, list(map(Path, names)))
            self._start(without_job(merge), lambda lines: self._say([text for text, _ in lines]))

    def _reset_password(self) -> None:
        if (item := self.readers.currentItem()) is None:
            self._say("Select a reader first.")
        elif confirm(
            self, f"{(reader := item.text(0))}'s password will stop working here.", "Replace it"
        ):
            reset = without_job(partial(self._coordinator.reset_password, reader))
            self._start(reset, lambda password: self._say(f"{reader}'s new password: {password}"))

    def _analyse(self) -> None:
        show = AnalysisDialog(self._background, self).present_study
        self._start(without_job(partial(study_data, self._coordinator)), lambda both: show(*both))

    def _export(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Folder for the export"):
            has_files = any(Path(folder).iterdir())
            if not has_files or confirm(
                self, "An earlier export there will be replaced.", "Export"
            ):
                write = without_job(partial(write_study, self._coordinator, Path(folder)))
                self._start(write, lambda notes: self._say([f"Exported to {folder}", *notes]))

    def _back_up(self) -> None:
        if name := QFileDialog.getSaveFileName(self, "Back up", str(Path.home() / "study.sqlite"))[
            0
        ]:
            write = without_job(partial(self._coordinator.back_up, Path(name)))
            self._start(write, lambda _: self._say(f"Saved {name}"))


def _overview(coordinator: Coordinator, _: Job) -> tuple[Key, bool, dict[str, Standing]]:
    """On a worker thread."""
    return coordinator.key, coordinator.study.is_locked, coordinator.progress()
