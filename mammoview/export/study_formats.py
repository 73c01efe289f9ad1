"""A reader study's results as JSON, and its reads for iMRMC, MRMCaov and RJafroc."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Self

import numpy as np

from mammoview.analysis.design import Layout
from mammoview.analysis.grid import Grid
from mammoview.analysis.marks import MarkGrid
from mammoview.analysis.results import Analysis
from mammoview.files import replacing
from mammoview.tables import Cell, write_csv, write_xlsx

RESULTS, KEY = "results.json", "id-key.xlsx"
IMRMC, MRMCAOV = "imrmc.imrmc", "mrmcaov.csv"
RJAFROC_ROC, RJAFROC_FROC = "rjafroc-roc.xlsx", "rjafroc-froc.xlsx"
EXPORT_NAMES = (RESULTS, KEY, IMRMC, MRMCAOV, RJAFROC_ROC, RJAFROC_FROC)
_INTEGER = re.compile(r"0|[1-9][0-9]{0,8}")
_WORD = re.compile(r"(?!(?:truth|na|true|false|t|f)$)[a-z][a-z0-9_]*", re.I | re.A)

_Rows = list[list[Cell]]


@dataclass(frozen=True)
class Exported:
    files: list[Path]
    notes: list[str]


@dataclass(frozen=True)
class _Ids:
    """What each id is called in the files: itself where every tool keeps it so, else a number."""

    modalities: dict[str, int | str]
    readers: dict[str, int | str]
    cases: dict[str, int | str]

    @classmethod
    def of(cls, grid: Grid) -> Self:
        def numbers(ids: list[str]) -> dict[str, int | str]:
            kept = all(map(_INTEGER.fullmatch, ids))
            return {name: int(name) if kept else n for n, name in enumerate(ids, start=1)}

        modalities = numbers(grid.modalities)
        if all(map(_WORD.fullmatch, grid.modalities)):
            modalities = {name: name for name in grid.modalities}
        return cls(modalities, numbers(grid.readers), numbers(grid.cases))

    def key(self) -> dict[str, _Rows]:
        return {
            kind: [["exported_id", "id"], *([new, old] for old, new in ids.items())]
            for kind, ids in vars(self).items()
            if any(str(new) != old for old, new in ids.items())
        }

    def reads(self, grid: Grid) -> Iterator[tuple[list[Cell], tuple[int, int, int]]]:
        """Each read's reader, modality and case, with its place in the grid."""
        modalities, readers, cases = (list(ids.values()) for ids in vars(self).values())
        for modality, reader, case in np.argwhere(grid.read).tolist():
            yield [readers[reader], modalities[modality], cases[case]], (modality, reader, case)


def write_exports(analysis: Analysis, folder: Path) -> Exported:
    """Write the files of EXPORT_NAMES that suit the study, and remove earlier ones that do not."""
    grid, ids = analysis.grid, _Ids.of(analysis.grid)
    workbooks, notes = {}, []
    if key := ids.key():
        workbooks[KEY] = key
        notes.append(f"Some ids became numbers; {KEY} gives the originals.")
    if analysis.design.layout is Layout.CROSSED:
        workbooks[RJAFROC_ROC] = _rjafroc_roc(grid, ids)
        if analysis.marks:
            workbooks[RJAFROC_FROC] = _rjafroc_froc(analysis, analysis.marks, ids)
    else:
        notes.append("There is no RJafroc workbook, because the reads are not fully crossed.")
    if grid.clustered:
        notes.append("The other tools take a patient's cases as independent, so they will differ.")
    for name, text in ((RESULTS, analysis.to_json()), (IMRMC, "\n".join(_imrmc(grid, ids)))):
        with replacing(folder / name) as scratch:
            scratch.write_text(f"{text}\n", "utf-8")
    _write_mrmcaov(folder / MRMCAOV, grid, ids)
    for name in (KEY, RJAFROC_ROC, RJAFROC_FROC):
        if name in workbooks:
            write_xlsx(folder / name, workbooks[name])
        else:
            (folder / name).unlink(missing_ok=True)  # another study's key would mislead
    return Exported([folder / name for name in (RESULTS, IMRMC, MRMCAOV, *workbooks)], notes)


def _imrmc(grid: Grid, ids: _Ids) -> Iterator[str]:
    yield "Ratings from MammoView"
    yield from (f"N0:{(~grid.truth).sum()}", f"N1:{grid.truth.sum()}")
    yield from (f"NR:{len(grid.readers)}", f"NM:{len(grid.modalities)}", "BEGIN DATA:")
    for number, truth in zip(ids.cases.values(), grid.truth, strict=True):
        yield f"-1,{number},truth,{int(truth)}"
    for (reader, modality, case), place in ids.reads(grid):
        yield f"{reader},{case},{modality},{grid.ratings[place]}"


def _write_mrmcaov(path: Path, grid: Grid, ids: _Ids) -> None:
    optional = {"recall": grid.recalls, "seconds": grid.seconds}
    arrays = {"truth": np.broadcast_to(grid.truth, grid.ratings.shape), "rating": grid.ratings}
    arrays |= {name: values for name, values in optional.items() if not np.isnan(values).all()}
    if grid.clustered:
        arrays["cluster"] = np.broadcast_to(grid.clusters + 1, grid.ratings.shape)
    columns = ["reader", "treatment", "case", *arrays]
    rows = (
        dict(
            zip(columns, [*read, *(_number(each[place]) for each in arrays.values())], strict=True)
        )
        for read, place in ids.reads(grid)
    )
    write_csv(path, columns, rows)


def _number(value: float) -> float | None:
    return None if np.isnan(value) else int(value) if float(value).is_integer() else float(value)


def _rjafroc_roc(grid: Grid, ids: _Ids) -> dict[str, _Rows]:
    hits: _Rows = []
    false: _Rows = []
    for read, place in ids.reads(grid):
        if grid.truth[place[2]]:
            hits.append([*read, 1, float(grid.ratings[place])])
        else:
            false.append([*read, float(grid.ratings[place])])
    lesions = ((int(case), 1, 1.0) for case in np.flatnonzero(grid.truth))
    return _rjafroc("ROC", grid, ids, lesions, hits, false)


def _rjafroc_froc(analysis: Analysis, marks: MarkGrid, ids: _Ids) -> dict[str, _Rows]:
    grid, cases = analysis.grid, marks.lesion_cases.tolist()
    # RJafroc numbers each case's lesions from 1.
    counts = {case: count(1) for case in cases}
    numbers = [next(counts[case]) for case in cases]
    modalities, readers, case_ids = (list(each.values()) for each in vars(ids).values())
    hits: _Rows = [
        [readers[r], modalities[m], case_ids[cases[n]], numbers[n], marks.lesion_ratings[m, r, n]]
        for m, r, n in np.argwhere(np.isfinite(marks.lesion_ratings)).tolist()
    ]
    false: _Rows = [
        [ids.readers[each.reader], ids.modalities[each.modality], ids.cases[each.case], each.rating]
        for each in analysis.data.marks
        if each.lesion is None
    ]
    lesions = sorted(zip(cases, numbers, marks.weights.tolist(), strict=True))
    return _rjafroc("FROC", grid, ids, lesions, hits, false)


def _rjafroc(
    paradigm: str,
    grid: Grid,
    ids: _Ids,
    lesions: Iterable[tuple[int, int, float]],
    hits: _Rows,
    false: _Rows,
) -> dict[str, _Rows]:
    cases = list(ids.cases.values())
    everyone = [",".join(map(str, each.values())) for each in (ids.readers, ids.modalities)]
    negatives = ((int(case), 0, 0.0) for case in np.flatnonzero(~grid.truth))
    truth: _Rows = [[cases[case], *lesion, *everyone] for case, *lesion in (*negatives, *lesions)]
    for row, word in zip(truth, (paradigm, "FCTRL"), strict=False):
        row.append(word)
    return {
        "TP": [["ReaderID", "ModalityID", "CaseID", "LesionID", "TP_Rating"], *hits],
        "FP": [["ReaderID", "ModalityID", "CaseID", "FP_Rating"], *false],
        "Truth": [["CaseID", "LesionID", "Weight", "ReaderID", "ModalityID", "Paradigm"], *truth],
    }
