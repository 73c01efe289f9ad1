"""Marks collected elsewhere: RJafroc workbooks, and a table of marks with a table of lesions."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path

from mammoview.analysis.columns import ALIASES, Ids, case_of, where_rows
from mammoview.analysis.data import Lesion, Mark, Read, StudyData
from mammoview.errors import HeaderError, TableError
from mammoview.tables import Row, read_table

_TRUTH_COLUMNS = ("case", "lesion")
_MARK_COLUMNS = ("reader", "modality", "case", "rating")
_NO_LESION = ("", "0", "0.0")
_MOST_READS = 5_000_000


def read_marks(rows: Sequence[Row], truth: Path) -> StudyData:
    if not truth.is_file():
        raise TableError(
            f"{rows[0].table.name} holds marks, which need a table of case, lesion and weight. "
            f"There is no {truth}."
        )
    return _study(rows, read_table(truth, _TRUTH_COLUMNS, ALIASES))


def read_rjafroc(path: Path, where: Mapping[str, str]) -> StudyData | None:
    """None for a workbook without RJafroc's sheet of truth."""
    try:
        truth = read_table(path, _TRUTH_COLUMNS, ALIASES, ["truth"])
    except HeaderError:
        return None
    hits = read_table(path, (*_MARK_COLUMNS, "lesion"), ALIASES, ["tp", "ll"])
    false = read_table(path, _MARK_COLUMNS, ALIASES, ["fp", "nl"])
    if where:
        raise TableError(f"Rows cannot be chosen in {path.name}, which is an RJafroc workbook.")
    return _study(where_rows(path, hits + false, {}), truth)


def _study(mark_rows: Sequence[Row], truth_rows: Sequence[Row]) -> StudyData:
    ids, lesions = Ids(), _lesions(truth_rows)
    marks = [_mark(row, ids, lesions) for row in mark_rows]
    planned = _planned(truth_rows, ids)
    highest: dict[tuple[str, str, str], float] = {}
    repeated = None
    for row, mark in zip(mark_rows, marks, strict=True):
        key = mark.reader, mark.modality, mark.case
        if key not in planned:
            raise row.error("reader", f"the truth does not give case {mark.case} to this read.")
        if key in highest or (lesions[mark.case] and mark.lesion is None):
            repeated = repeated or row
        highest[key] = max(mark.rating, highest.get(key, mark.rating))
    paradigm = truth_rows[0].text("paradigm").casefold()
    if paradigm == "lroc":
        raise truth_rows[0].error("paradigm", "only ROC and FROC data can be analysed.")
    one_lesion_each = all(len(each) < 2 for each in lesions.values())
    looks_like_roc = one_lesion_each and not repeated and len(highest) == len(planned)
    if paradigm == "roc" or (not paradigm and looks_like_roc):
        if repeated:
            raise repeated.error("case", "ROC data have one rating a read, on its truth's sheet.")
        return StudyData([Read(*key, bool(lesions[key[2]]), highest.get(key)) for key in planned])
    unmarked = min(highest.values()) - 1
    return StudyData(
        [Read(*key, bool(lesions[key[2]]), highest.get(key, unmarked)) for key in planned],
        marks=marks,
        lesions=[lesion for each in lesions.values() for lesion in each.values()],
        notes=[
            "A case without a mark counts as read and found clear. A read's rating, for the AUC, "
            "is that of its highest mark."
        ],
    )


def _lesions(rows: Sequence[Row]) -> dict[str, dict[str, Lesion]]:
    """Each case's lesions by id. A case whose weights are all 0 or blank has equal ones."""
    by_case: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in rows:
        listed, lesion = by_case[case_of(row)], _lesion_id(row) or ""
        if lesion in listed or (listed and "" in (lesion, *listed)):
            earlier = listed.get(lesion, next(iter(listed.values())))
            raise row.error("lesion", f"this repeats or contradicts row {earlier.number}.")
        listed[lesion] = row
    lesions: dict[str, dict[str, Lesion]] = {case: {} for case in by_case}
    for case, listed in by_case.items():
        weights = {lesion: row.decimal("weight") or 0 for lesion, row in listed.items() if lesion}
        for lesion, weight in weights.items():
            if weight <= 0 and any(weights.values()):
                raise listed[lesion].error("weight", "a lesion's weight must be above 0.")
            lesions[case][lesion] = Lesion(case, lesion, weight or 1.0)
    return lesions


def _lesion_id(row: Row) -> str | None:
    return None if row.text("lesion") in _NO_LESION else row.text("lesion")


def _mark(row: Row, ids: Ids, lesions: Mapping[str, Mapping[str, Lesion]]) -> Mark:
    mark = Mark(*ids.of(row), row.required_decimal("rating"), _lesion_id(row))
    if mark.case not in lesions:
        raise row.error("case", f"the truth does not list case {mark.case}.")
    if mark.lesion is not None and mark.lesion not in lesions[mark.case]:
        raise row.error("lesion", f"the truth gives case {mark.case} no lesion {mark.lesion}.")
    return mark


def _planned(rows: Sequence[Row], ids: Ids) -> dict[tuple[str, str, str], None]:
    """The reads that the truth lists for each case; where it lists none, everyone's."""
    planned: dict[tuple[str, str, str], None] = {}
    for row in rows:
        readers, modalities = (
            [ids.name(column, each.strip()) for each in row.text(column).split(",") if each.strip()]
            or ids.all(column)
            for column in ("reader", "modality")
        )
        if len(planned) + len(readers) * len(modalities) > _MOST_READS:
            raise row.error("case", "there are too many readers and modalities for these cases.")
        planned |= dict.fromkeys(product(readers, modalities, [case_of(row)]))
    return planned
