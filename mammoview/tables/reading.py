"""Tables as people save them: any common separator, a title above the header, empty rows."""

import csv
import io
import math
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

from bs4 import UnicodeDammit

from mammoview.errors import HeaderError, TableError, explain

TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xlsx"})
MAX_TABLE_BYTES = 256 * 2**20
_HEADER_SEARCH_ROWS = 50
_SEPARATORS = ",;\t|"
_NOT_GIVEN = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-"})
_FLAGS = dict.fromkeys(("1", "1.0", "1,0", "true", "yes", "y"), True) | dict.fromkeys(
    ("0", "0.0", "0,0", "false", "no", "n"), False
)

T = TypeVar("T")


@dataclass(frozen=True)
class Row:
    """One row. Its readers name the file, row and column of a bad cell."""

    table: Path
    number: int
    cells: Mapping[str, str]

    def error(self, column: str, problem: str) -> TableError:
        return TableError(f"{self.table.name}, row {self.number}, column {column}: {problem}")

    def text(self, column: str) -> str:
        return self.cells.get(column, "")

    def required_text(self, column: str) -> str:
        if not self.text(column):
            raise self.error(column, "the cell is empty.")
        return self.text(column)

    def path(self, column: str) -> Path:
        """An absolute path; a relative one starts at the table's folder."""
        text = self.required_text(column).replace("\\", "/")
        if "\0" in text:
            raise self.error(column, "this is not a path.")
        return (self.table.parent / text).resolve()

    def decimal(self, column: str) -> float | None:
        text = self.text(column)
        if text.casefold() in _NOT_GIVEN:
            return None
        try:
            value = float(text.replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(column, f"{text!r} is not a number.")
        return value

    def choice(self, column: str, meanings: Mapping[str, T]) -> T | None:
        """The meaning of the cell's word, whose spellings `meanings` lists in lower case."""
        word = self.text(column).casefold()
        if word in meanings:
            return meanings[word]
        if word in _NOT_GIVEN:
            return None
        raise self.error(column, f"{self.text(column)!r} is not one of {', '.join(meanings)}.")

    def flag(self, column: str) -> bool | None:
        return self.choice(column, _FLAGS)


def read_table(path: Path, required: Sequence[str]) -> list[Row]:
    """The rows below the first line that names every `required` column."""
    try:
        closest: set[str] = set()
        for grid in _possible_grids(path):
            numbered = enumerate(grid, start=1)
            for _, cells in islice(numbered, _HEADER_SEARCH_ROWS):
                header = [_column_name(cell) for cell in cells]
                found = set(required).intersection(header)
                if len(found) == len(required):
                    return list(_rows(path, header, numbered))
                closest = max(closest, found, key=len)
    except (OSError, csv.Error, zipfile.BadZipFile, KeyError, SyntaxError) as error:
        raise TableError(f"{path.name} cannot be read as a table. {explain(error)}") from error
    missing = ", ".join(name for name in required if name not in closest)
    raise HeaderError(f"{path.name} has no column named {missing}. It needs {', '.join(required)}.")


def _column_name(cell: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell)
    return "_".join(re.findall(r"[^\W_]+", words.casefold()))


def _rows(
    path: Path, header: list[str], lines: Iterable[tuple[int, Sequence[str]]]
) -> Iterator[Row]:
    named = [name for name in header if name]
    if len(set(named)) < len(named):
        twice = next(name for name in named if named.count(name) > 1)
        raise TableError(f"{path.name} has two columns named {twice}. Remove or rename one.")
    for number, line in lines:
        cells = [cell.strip() for cell in line]
        if any(cells[len(header) :]):
            raise TableError(
                f"{path.name}, row {number}: more cells than the header has columns. "
                "Put quotes around a value that holds the separator."
            )
        if any(cells):
            yield Row(path, number, dict(zip(header, cells, strict=False)))


def _possible_grids(path: Path) -> Iterator[Iterable[Sequence[str]]]:
    """Each sheet of a workbook, or a text file split at each separator in turn."""
    _check_size(path, path.stat().st_size)
    if path.suffix.lower() == ".xlsx":
        yield from _sheets(path)
        return
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup
    for separator in _SEPARATORS:
        lines = io.StringIO(text, newline="")
        yield csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _sheets(path: Path) -> Iterator[Iterable[Sequence[str]]]:
    import openpyxl  # slow to import, and most tables are CSV

    with zipfile.ZipFile(path) as archive:
        _check_size(path, sum(entry.file_size for entry in archive.infolist()))
    workbook = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    for sheet in workbook.worksheets:
        yield (["" if cell is None else str(cell) for cell in row] for row in sheet.values)


def _check_size(path: Path, size: int) -> None:
    if size > MAX_TABLE_BYTES:
        raise TableError(f"{path.name} is over {MAX_TABLE_BYTES >> 20} MB. Split it into parts.")
