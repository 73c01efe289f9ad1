"""The File menu's exports. What writes each is imported when it is first wanted."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from mammoview.errors import MammoViewError
from mammoview.exams.model import Exam
from mammoview.files import write_bytes
from mammoview.gui.background import Lane, without_job
from mammoview.gui.layout_picture import layout_png
from mammoview.gui.light_box import LightBox
from mammoview.gui.review import Review
from mammoview.jobs.job import Job
from mammoview.jobs.scoring import ScoringService
from mammoview.scoring.result import MapKind
from mammoview.store.database import Database
from mammoview.store.readings import all_readings

WITH_IDENTITY = "with the patient's identity"


class Exports(QObject):
    said = Signal(str)

    def __init__(self, review: Review, light_box: LightBox, window: QWidget) -> None:
        super().__init__(window)
        self._review, self._light_box, self._window = review, light_box, window
        self._folder = Path.home()

    @property
    def has_images(self) -> bool:
        display = self._review.viewing.display
        return bool(display and display.loaded)

    def readings(self) -> None:
        path, _ = self._ask("Export readings", "readings.csv", "CSV (*.csv)")
        self._write(path, partial(_export_readings, self._review.database))

    def back_up(self) -> None:
        path, _ = self._ask("Back up", "mammoview-backup.sqlite", "SQLite (*.sqlite)")
        self._write(path, self._review.database.back_up)

    def dicom(self) -> None:
        review, display = self._review, self._review.viewing.display
        if display is None:
            return
        if chosen := QFileDialog.getExistingDirectory(
            self._window, "Folder for the DICOM results", str(self._folder)
        ):
            self._folder = Path(chosen)
            self.said.emit("Writing the DICOM results…")
            work = partial(_export_dicom, display.exam, review.service, self._folder)
            review.background.start(Lane.ANALYSIS, work, self._say_saved, review.failed.emit)

    def pdf(self) -> None:
        from mammoview.gui.exam_sheet import Sheet, write_sheet

        review, display, work = self._review, self._review.viewing.display, self._review.desk.work
        if not (display and display.loaded):
            return
        try:
            images = {each.source: each for each in display.loaded.all_images().values()}
        except MammoViewError as error:
            review.failed.emit(review.viewing.discreet(str(error)))
            return
        # Taken before the dialog, behind which another exam can arrive.
        style, about = review.viewing.styles[MapKind.GRADCAM], review.viewing.about_ai
        decided = work.decision.relabelled(display.exam), review.reader, not work.is_changed
        sheet = Sheet(display.exam, images, display.result, style, about, *decided)
        path, with_identity = self._ask_with_identity("Export the exam", "exam.pdf")
        self._write(path, partial(write_sheet, replace(sheet, with_identity=with_identity)))

    def png(self) -> None:
        path, with_identity = self._ask_with_identity("Export the layout", "layout.png")
        if path and (display := self._review.viewing.display):
            data = layout_png(self._light_box, display, with_identity)
            self._write(path, partial(write_bytes, data=data))

    def _ask_with_identity(self, title: str, name: str) -> tuple[Path | None, bool]:
        """The choice is a kind of file, so that it starts from "without" every time."""
        suffix = Path(name).suffix
        kind = suffix[1:].upper()
        kinds = f"{kind} without identity (*{suffix});;{kind} {WITH_IDENTITY} (*{suffix})"
        path, chosen = self._ask(title, name, kinds)
        return path, WITH_IDENTITY in chosen

    def _ask(self, title: str, name: str, kinds: str) -> tuple[Path | None, str]:
        path, kind = QFileDialog.getSaveFileName(
            self._window, title, str(self._folder / name), kinds
        )
        self._folder = Path(path).parent if path else self._folder
        return Path(path) if path else None, kind

    def _write(self, path: Path | None, write: Callable[[Path], None]) -> None:
        if path:
            self._review.background.start(
                Lane.ANALYSIS,
                without_job(partial(write, path)),
                lambda _: self._say_saved(path),
                self._review.failed.emit,
            )

    def _say_saved(self, path: Path) -> None:
        self.said.emit(f"Saved {path}")


def _export_readings(database: Database, path: Path) -> None:
    """On a worker thread."""
    from mammoview.export.readings import write_readings

    write_readings(path, all_readings(database))


def _export_dicom(exam: Exam, service: ScoringService, parent: Path, job: Job) -> Path:
    """On a worker thread. Ids can recur, so an exam takes a folder that is not there yet."""
    from mammoview.export.dicom.writing import source_headers, write_results
    from mammoview.export.names import FileNames

    source_headers(exam)  # refuses before the networks run
    names = FileNames()
    while (folder := parent / names.take(exam.exam_id)).exists():
        pass
    write_results(exam, service.score_files(exam, job), service.models, folder)
    return folder
