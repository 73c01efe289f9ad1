"""When a draft is written: a moment after each change, and before its exam is left."""

from collections.abc import Callable

from PySide6.QtCore import QTimer

from mammoview.gui.desk import Desk

_DELAY_MS = 300


class Autosave(QTimer):
    def __init__(self, desk: Desk, write: Callable[[], None]) -> None:
        super().__init__(desk, singleShot=True, interval=_DELAY_MS)
        self._desk, self._write = desk, write
        self.timeout.connect(write)
        desk.edited.connect(lambda: self.isActive() or self.start())

    def now(self) -> None:
        """A locked decision is being saved, and a draft written after that would outlive it."""
        if (self.isActive() or self._desk.work.is_changed) and not self._desk.locked:
            self.stop()
            self._write()
