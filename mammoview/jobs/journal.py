"""A batch's rows as they are made, so that a killed run can go on and memory stays level."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import xxhash

from mammoview.tables import Cell


class Journal:
    """A line of JSON for each row. A line that a kill cut short is passed over."""

    def __init__(self, out: Path, folder: Path) -> None:
        self.path = folder / f"{xxhash.xxh3_128_hexdigest(os.fsencode(out.absolute()))}.jsonl"
        folder.mkdir(exist_ok=True)
        self._file = self.path.open("a+b")
        self._places: dict[str, int] = {}
        self._file.seek(place := 0)
        for line in self._file:
            with suppress(ValueError, TypeError, LookupError):
                self._places[json.loads(line)[0]] = place
            place += len(line)

    def get(self, key: str) -> dict[str, Cell] | None:
        if key not in self._places:
            return None
        self._file.seek(self._places[key])
        return dict(json.loads(self._file.readline())[1])

    def put(self, key: str, row: Mapping[str, Cell]) -> None:
        self._places[key] = self._file.seek(0, os.SEEK_END) + 1
        self._file.write(b"\n" + json.dumps([key, row]).encode())
        self._file.flush()

    def close(self) -> None:
        self._file.close()
