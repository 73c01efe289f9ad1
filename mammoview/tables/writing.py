"""CSV files in which text stays text."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from mammoview.files import replacing

Cell = str | float | None
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Cell]]) -> None:
    """Write UTF-8 CSV. An existing file is replaced only by a complete one."""
    with (
        replacing(path) as scratch,
        scratch.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file,
    ):
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        writer.writerows({name: _inert(cell) for name, cell in row.items()} for row in rows)


def _inert(cell: Cell) -> Cell:
    # A spreadsheet would run such text as a formula.
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
