"""Ratings collected elsewhere: long tables and iMRMC files here, marks in `mark_files`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from mammoview.analysis.columns import ALIASES, Ids, case_of, where_rows
from mammoview.analysis.data import Read, StudyData
from mammoview.analysis.mark_files import read_marks, read_rjafroc
from mammoview.analysis.standalone import with_reader_as_ai
from mammoview.errors import HeaderError, TableError
from mammoview.tables import FLAGS, Row, read_below, read_table

_COLUMNS = ("reader", "modality", "case", "truth", "rating")
_IMRMC_COLUMNS = ("reader", "case", "modality", "rating")
_TRUTHS = (
    FLAGS
    | dict.fromkeys(("positive", "malignant", "cancer", "diseased"), True)
    | dict.fromkeys(("negative", "benign", "normal", "healthy"), False)
)
_RECALLS = FLAGS | {"recall": True, "no recall": False}


def read_ratings(
    path: Path,
    *,
    truth: Path | None = None,
    where: Mapping[str, str] | None = None,
    ai_reader: str | None = None,
) -> StudyData:
    """Read a long table, an iMRMC file, an RJafroc workbook or a table of marks.

    `truth` is the lesion table for marks, by default truth.csv beside them. `where` keeps the rows
    with these values in these columns. `ai_reader` is the reader that is an algorithm.
    """
    data = _read(path, truth, where or {})
    return with_reader_as_ai(data, ai_reader) if ai_reader else data


def _read(path: Path, truth: Path | None, where: Mapping[str, str]) -> StudyData:
    try:
        rows = read_table(path, _COLUMNS, ALIASES)
    except HeaderError:
        if data := _in_another_format(path, truth, where):
            return data
        raise
    if truth:
        raise TableError(f"{path.name} has its own truth column, so {truth.name} is not needed.")
    return StudyData(_reads(where_rows(path, rows, where)))


def _in_another_format(
    path: Path, truth: Path | None, where: Mapping[str, str]
) -> StudyData | None:
    if path.suffix.lower() == ".xlsx" and (data := read_rjafroc(path, where)):
        return data
    try:
        rows = read_below(path, "BEGIN DATA", _IMRMC_COLUMNS) or read_table(
            path, _IMRMC_COLUMNS, ALIASES
        )
    except HeaderError:
        return None
    rows = where_rows(path, rows, where)
    if "lesion" in rows[0].cells:
        return read_marks(rows, truth or path.with_name("truth.csv"))
    return _imrmc(rows) if any(map(_gives_truth, rows)) else None


def _reads(rows: Sequence[Row], truths: Mapping[str, bool] | None = None) -> list[Read]:
    ids, reads = Ids(), []
    first_of_case: dict[str, tuple[Row, Read]] = {}
    first_of_read: dict[tuple[str, str, str], Row] = {}
    for row in rows:
        key = ids.of(row)
        if (earlier := first_of_read.setdefault(key, row)) is not row:
            raise _duplicate(row, earlier)
        read = Read(
            *key,
            _truth(row, "truth") if truths is None else truths[key[2]],
            row.decimal("rating"),
            row.required_text("cluster") if "cluster" in row.cells else None,
            row.choice("recall", _RECALLS) if "recall" in row.cells else None,
            row.decimal("seconds") if "seconds" in row.cells else None,
        )
        if read.seconds is not None and read.seconds < 0:
            raise row.error("seconds", "a time cannot be negative.")
        earlier, first = first_of_case.setdefault(read.case, (row, read))
        if read.truth != first.truth or read.cluster != first.cluster:
            column = "truth" if read.truth != first.truth else "cluster"
            raise row.error(
                column, f"case {read.case} has {earlier.text(column)} in row {earlier.number}."
            )
        reads.append(read)
    return reads


def _truth(row: Row, column: str) -> bool:
    truth = row.choice(column, _TRUTHS)
    if truth is None:
        raise row.error(column, "every case needs a truth: 1 for positive, 0 for negative.")
    return truth


def _duplicate(row: Row, earlier: Row) -> TableError:
    problem = f"row {earlier.number} has the same reader, modality and case."
    if row.text("study") != earlier.text("study"):
        problem += f" Analyse one study at a time: keep the rows where study={row.text('study')}."
    return row.error("case", problem)


def _gives_truth(row: Row) -> bool:
    return row.text("reader") == "-1" or row.text("modality").casefold() == "truth"


def _imrmc(rows: Sequence[Row]) -> StudyData:
    truths: dict[str, bool] = {}
    for row in filter(_gives_truth, rows):
        truth = _truth(row, "rating")
        if truths.setdefault(case_of(row), truth) != truth:
            raise row.error("rating", f"case {row.text('case')} has another truth above.")
    scored = [row for row in rows if not _gives_truth(row)]
    for row in scored:
        if case_of(row) not in truths:
            raise row.error("case", f"case {row.text('case')} has no truth row.")
    unread = sorted(truths.keys() - set(map(case_of, scored)))
    notes = [f"Cases that nobody read: {', '.join(unread)}."] if unread else []
    return StudyData(_reads(scored, truths), notes=notes)
