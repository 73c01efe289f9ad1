"""Tables as people save them: any common separator, a title above the header, empty rows."""

import csv
import io
import math
import re
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from pathlib import Path
from typing import TypeVar

from mammoview.errors import HeaderError, TableError, explain

TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xlsx"})
MAX_TABLE_BYTES = 256 * 2**20
_HEADER_SEARCH_ROWS = 50
_SEPARATORS = ",;\t|"
_NOT_GIVEN = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-"})
FLAGS = dict.fromkeys(("1", "1.0", "1,0", "true", "yes", "y"), True) | dict.fromkeys(
    ("0", "0.0", "0,0", "false", "no", "n"), False
)

T = TypeVar("T")
_Grid = Iterable[Sequence[str]]


@dataclass(frozen=True)
class Row:
    """One row. Its readers name the file, row and column of a bad cell."""

    table: Path
    number: int
    cells: Mapping[str, str]
    headings: Mapping[str, str] = field(default_factory=dict)
    """The table's own name for each column that it gives under an alias."""
    sheet: str = ""
    """Given only where several sheets are read."""

    def error(self, column: str, problem: str) -> TableError:
        table = f"{self.table.name}, sheet {self.sheet}" if self.sheet else self.table.name
        heading = self.headings.get(column, column)
        return TableError(f"{table}, row {self.number}, column {heading}: {problem}")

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
            value = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(column, f"{text!r} is not a number.")
        return value

    def required_decimal(self, column: str) -> float:
        value = self.decimal(column)
        if value is None:
            raise self.error(column, "a number is needed.")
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
        return self.choice(column, FLAGS)


def read_table(
    path: Path,
    required: Sequence[str],
    aliases: Mapping[str, Sequence[str]] | None = None,
    sheets: Collection[str] = (),
) -> list[Row]:
    """The rows below the first line that names every `required` column.

    A column that is absent may go by one of its `aliases`. `sheets`, in lower case, limits the
    search in a workbook.
    """
    closest: set[str] = set()
    with _explained(path):
        for sheet, grid in _possible_grids(path, sheets):
            numbered = enumerate(grid, start=1)
            for _, cells in islice(numbered, _HEADER_SEARCH_ROWS):
                header, headings = _header(cells, aliases or {})
                found = set(required).intersection(header)
                if len(found) == len(required):
                    return list(_rows(Row(path, 0, {}, headings, sheet), header, numbered))
                closest = max(closest, found, key=len)
    missing = ", ".join(name for name in required if name not in closest)
    where = f" in a sheet named {' or '.join(sheets)}" if sheets else ""
    raise HeaderError(
        f"{path.name} has no column named {missing}{where}. It needs {', '.join(required)}."
    )


def read_below(path: Path, marker: str, columns: Sequence[str]) -> list[Row] | None:
    """The rows of a table without a header that follows a marker line; None without that line."""
    with _explained(path):
        for _, grid in _possible_grids(path):
            numbered = enumerate(grid, start=1)
            if any(cells and column_name(cells[0]) == column_name(marker) for _, cells in numbered):
                rows = list(_rows(Row(path, 0, {}), list(columns), numbered))
                if any(row.text(columns[1]) for row in rows):  # else the separator is another
                    return rows
    return None


def column_name(heading: str) -> str:
    """`Reader ID`, `readerID` and `READER_ID` are all `reader_id`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)
    return "_".join(re.findall(r"[^\W_]+", words.casefold()))


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, csv.Error, zipfile.BadZipFile, KeyError, SyntaxError) as error:
        raise TableError(f"{path.name} cannot be read as a table. {explain(error)}") from error


def _header(
    cells: Sequence[str], aliases: Mapping[str, Sequence[str]]
) -> tuple[list[str], dict[str, str]]:
    header, headings = [column_name(cell) for cell in cells], {}
    for name, others in aliases.items():
        alias = next((other for other in others if other in header), None)
        if alias and name not in header:
            position = header.index(alias)
            header[position], headings[name] = name, cells[position].strip()
    return header, headings


def _rows(
    like: Row, header: list[str], lines: Iterable[tuple[int, Sequence[str]]]
) -> Iterator[Row]:
    path = like.table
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
            named_cells = dict(zip_longest(header, cells[: len(header)], fillvalue=""))
            yield Row(path, number, named_cells, like.headings, like.sheet)


def _possible_grids(path: Path, sheets: Collection[str] = ()) -> Iterator[tuple[str, _Grid]]:
    """Each sheet of a workbook, or a text file split at each separator in turn."""
    _check_size(path, path.stat().st_size)
    if path.suffix.lower() == ".xlsx":
        yield from _sheets(path, sheets)
        return
    from bs4 import UnicodeDammit  # slow to import, and the window starts without a table

    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup
    for separator in _SEPARATORS:
        lines = io.StringIO(text, newline="")
        yield "", csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _sheets(path: Path, wanted: Collection[str]) -> Iterator[tuple[str, _Grid]]:
    import openpyxl  # slow to import, and most tables are CSV

    with zipfile.ZipFile(path) as archive:
        _check_size(path, sum(entry.file_size for entry in archive.infolist()))
    workbook = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    for sheet in workbook.worksheets:
        if not wanted or sheet.title.strip().casefold() in wanted:
            # R's openxlsx declares every sheet to be one cell large.
            sheet.reset_dimensions()
            cells = (["" if cell is None else str(cell) for cell in row] for row in sheet.values)
            yield sheet.title if wanted else "", cells


def _check_size(path: Path, size: int) -> None:
    if size > MAX_TABLE_BYTES:
        raise TableError(f"{path.name} is over {MAX_TABLE_BYTES >> 20} MB. Split it into parts.")
