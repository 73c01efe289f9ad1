"""What the window remembers."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar, cast

from PySide6.QtCore import QSettings

from mammoview.locations import data_folder

T = TypeVar("T")
_RECENT_ITEMS = 8


class Settings:
    def __init__(self) -> None:
        self._file = QSettings(str(data_folder() / "settings.ini"), QSettings.Format.IniFormat)

    def get(self, key: str, default: T) -> T:
        return cast(T, self._file.value(key, default, type(default)))

    def set(self, key: str, value: object) -> None:
        self._file.setValue(key, value)

    def flush(self) -> None:
        self._file.sync()

    @property
    def recent(self) -> list[list[Path]]:
        """The paths that were opened together, latest first."""
        try:
            return [list(map(Path, paths)) for paths in json.loads(self.get("recent", "[]"))]
        except (ValueError, TypeError):
            return []

    def remember(self, paths: Sequence[Path], instead_of: Sequence[Path] = ()) -> None:
        newest = [path.absolute() for path in paths]
        others = [each for each in self.recent if each not in (newest, list(instead_of))]
        items = [list(map(str, each)) for each in [newest, *others][:_RECENT_ITEMS]]
        self.set("recent", json.dumps(items))
