"""CSV files and workbooks in which text stays text."""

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


def write_xlsx(path: Path, sheets: Mapping[str, Iterable[Sequence[Cell]]]) -> None:
    """Write a workbook of named sheets. An existing file is replaced only by a complete one."""
    import openpyxl  # slow to import
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    with replacing(path) as scratch, scratch.open("wb") as file:
        workbook = openpyxl.Workbook(write_only=True)
        for title, rows in sheets.items():
            sheet = workbook.create_sheet(title)
            for row in rows:
                cells: list[object] = list(row)
                for column, value in enumerate(row):
                    if isinstance(value, str):
                        text = ILLEGAL_CHARACTERS_RE.sub("\N{REPLACEMENT CHARACTER}", value)
                        cells[column] = cell = WriteOnlyCell(sheet, text)
                        cell.data_type = "s"  # never a formula or an error code
                sheet.append(cells)
        workbook.save(file)


def _inert(cell: Cell) -> Cell:
    # A spreadsheet would run such text as a formula.
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
