"""The ways to open exams, and what is said about the files that were left out."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QFileDialog, QWidget

from mammoview.exams.demo import demo_folders
from mammoview.exams.model import Index, Skipped
from mammoview.gui.actions import Option
from mammoview.gui.review import Review
from mammoview.gui.settings import Settings
from mammoview.gui.widgets import confirm, tell

_LONGEST_NAME = 70


class Opening(QObject):
    def __init__(self, review: Review, settings: Settings, window: QWidget) -> None:
        super().__init__(window)
        self.skipped: tuple[Skipped, ...] = ()
        self._review, self._settings, self._window = review, settings, window
        review.indexed.connect(self._report)

    @property
    def recent(self) -> list[Option]:
        if self._review.viewing.hide_identity:  # paths often name patients
            return []
        return [
            Option(_name(paths), partial(self._reopen, paths)) for paths in self._settings.recent
        ]

    def open(self, paths: Sequence[Path]) -> None:
        self._settings.remember(paths)
        self._review.open(paths)

    def ask_folder(self) -> None:
        if chosen := QFileDialog.getExistingDirectory(self._window, "Open folder"):
            self.open([Path(chosen)])

    def ask_files(self) -> None:
        title = "Open images, a DICOMDIR or a manifest"
        if chosen := QFileDialog.getOpenFileNames(self._window, title)[0]:
            self.open([Path(each) for each in chosen])

    def open_demo(self) -> None:
        self._review.open(demo_folders())

    def relink(self, lost: Sequence[Path] = ()) -> None:
        """Exams are known by their images, so those found keep their rows and readings."""
        if chosen := QFileDialog.getExistingDirectory(self._window, "Where are the exams now?"):
            moved = [Path(chosen, path.name) for path in lost]
            paths = moved if moved and all(map(Path.is_file, moved)) else [Path(chosen)]
            self._settings.remember(paths, instead_of=lost)
            self._review.open(paths, stay=not lost)

    def show_skipped(self, summary: str = "") -> None:
        ranked = sorted(self.skipped, key=lambda file: not file.failed)
        lines = "\n".join(f"{file.path}: {file.reason}" for file in ranked)
        tell(self._window, summary or f"Files skipped when last opening: {len(ranked)}.", lines)

    def _reopen(self, paths: Sequence[Path]) -> None:
        if any(map(Path.exists, paths)):
            self.open(paths)
        elif confirm(self._window, f"{_name(paths)} is no longer there.", "Find it…"):
            self.relink(paths)

    def _report(self, index: Index) -> None:
        self.skipped = index.skipped
        if failed := [file for file in index.skipped if file.failed]:
            first = f"{failed[0].path.name}: {failed[0].reason}"
            first = "" if self._review.viewing.hide_identity else first
            self.show_skipped(f"Files that could not be opened: {len(failed)}.\n\n{first}")
        elif not index.exams:
            self.show_skipped("No mammograms were found.")


def _name(paths: Sequence[Path]) -> str:
    first = str(paths[0])
    short = first if len(first) <= _LONGEST_NAME else f"…{first[-_LONGEST_NAME:]}"
    return short if len(paths) == 1 else f"{short} and {len(paths) - 1} more"
