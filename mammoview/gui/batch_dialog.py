"""File > Batch score. The reader can go on reading while it runs."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QGridLayout,
    QLineEdit,
    QProgressBar,
    QPushButton,
    QWidget,
)

from mammoview.gui.background import Lane
from mammoview.gui.batch_results import BatchResults
from mammoview.gui.review import Review
from mammoview.gui.widgets import confirm, label
from mammoview.jobs.batch import BatchRequest, BatchSummary, run_batch
from mammoview.jobs.job import Job, Progress


class BatchDialog(QDialog):
    ended = Signal(str)

    def __init__(self, review: Review, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Batch score")
        self.resize(980, 640)
        self._review = review
        self._job: Job | None = None
        self._chosen_out = ""
        self.source = QLineEdit(placeholderText="A folder, searched recursively, or a manifest")
        self.out = QLineEdit(placeholderText="A CSV file, with a row for each exam")
        self.progress = QProgressBar(textVisible=False)
        self.status = label(wrap=True)
        self.results = BatchResults()
        self.dicom = QCheckBox("Also write the results as DICOM, in a folder beside it")
        self.nyu = QCheckBox("Also write the NYU meta-repository's files, in a folder beside it")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.start_button = buttons.addButton("Start", QDialogButtonBox.ButtonRole.ActionRole)
        self.pause_button = buttons.addButton("Pause", QDialogButtonBox.ButtonRole.ActionRole)
        self.pause_button.setCheckable(True)
        self.cancel_button = buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.ActionRole)
        self.start_button.setDefault(True)

        self._inputs = QWidget()
        inputs = QGridLayout(self._inputs)
        inputs.setContentsMargins(0, 0, 0, 0)
        for row, (title, field) in enumerate((("Exams", self.source), ("Results", self.out))):
            inputs.addWidget(label(title), row, 0)
            inputs.addWidget(field, row, 1)
        for text, browse, place in (
            ("Folder…", self._browse_folder, (0, 2)),
            ("Manifest…", self._browse_manifest, (0, 3)),
            ("Save as…", self._browse_out, (1, 2)),
        ):
            button = QPushButton(text, autoDefault=False)
            button.clicked.connect(browse)
            inputs.addWidget(button, *place)
        inputs.addWidget(self.dicom, 2, 1)
        inputs.addWidget(self.nyu, 3, 1)
        layout = QGridLayout(self)
        layout.setRowStretch(3, 1)
        for widget in (self._inputs, self.progress, self.status, self.results, buttons):
            layout.addWidget(widget)

        self.start_button.clicked.connect(self._start)
        self.cancel_button.clicked.connect(self._cancel)
        self.pause_button.toggled.connect(self._pause)
        self.results.chosen.connect(review.open_listed)
        review.viewing.changed.connect(self._follow_identity)
        buttons.rejected.connect(self.hide)
        self._set_job(None)

    @property
    def running(self) -> bool:
        return self._job is not None

    def _browse_folder(self) -> None:
        if chosen := QFileDialog.getExistingDirectory(self, "Folder to score"):
            self.source.setText(chosen)

    def _browse_manifest(self) -> None:
        chosen, _ = QFileDialog.getOpenFileName(self, "Manifest", "", "Tables (*.csv *.tsv *.xlsx)")
        self.source.setText(chosen or self.source.text())

    def _browse_out(self) -> None:
        suggestion = self.out.text() or str(Path.home() / "scores.csv")
        self._chosen_out, _ = QFileDialog.getSaveFileName(
            self, "Results", suggestion, "CSV (*.csv)"
        )
        self.out.setText(self._chosen_out or self.out.text())

    def _start(self) -> None:
        # Windows puts quotes around a copied path.
        typed = [field.text().strip().strip('"') for field in (self.source, self.out)]
        source, out = (Path(text).expanduser().absolute() for text in typed)
        if not all(typed):
            self.status.setText("Choose the exams and where to save the results.")
        elif not source.exists():
            self.status.setText(f"There is no file or folder {source}.")
        elif self._may_write(out):
            self.results.clear()
            self._follow_identity()
            nyu = out.with_name(f"{out.stem}-nyu") if self.nyu.isChecked() else None
            dicom = out.with_name(f"{out.stem}-dicom") if self.dicom.isChecked() else None
            request = BatchRequest((source,), out, nyu=nyu, dicom=dicom)
            self._show_progress(Progress("Finding exams"))
            job = self._review.background.start(
                Lane.BATCH,
                partial(run_batch, request, self._review.service),
                self._done,
                self._end,
                self._show_progress,
                partial(self._end, "Cancelled before any exam was scored. Nothing was saved."),
            )
            self._set_job(job)

    def _may_write(self, out: Path) -> bool:
        already_asked, self._chosen_out = self.out.text() == self._chosen_out, ""
        return already_asked or not out.is_file() or confirm(self, f"{out} exists.", "Replace")

    def _follow_identity(self) -> None:
        self.results.hide_names(self._review.viewing.hide_identity)

    def _pause(self, paused: bool) -> None:
        self.pause_button.setText("Go on" if paused else "Pause")
        if self._job:
            self._job.pause(paused)

    def _cancel(self) -> None:
        if self._job:
            self._job.cancel()
            self.cancel_button.setEnabled(False)
            self.status.setText("Cancelling…")

    def _show_progress(self, progress: Progress) -> None:
        self.progress.setRange(0, progress.total)
        self.progress.setValue(progress.done)
        self.status.setText(str(progress))
        if progress.news:
            self.results.extend(progress.news)

    def _done(self, summary: BatchSummary) -> None:
        self.results.draw()
        self._end(str(summary))

    def _end(self, text: str) -> None:
        self._set_job(None)
        self.progress.setMaximum(max(self.progress.maximum(), 1))
        self.status.setText(text)
        self.ended.emit(text)

    def _set_job(self, job: Job | None) -> None:
        self._job = job
        self._inputs.setEnabled(job is None)
        self.start_button.setEnabled(job is None)
        self.cancel_button.setEnabled(job is not None)
        self.pause_button.setEnabled(job is not None)
        self.pause_button.setChecked(False)
