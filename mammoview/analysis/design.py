"""Who read what: the design that the reads follow, and the reads that are missing."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from mammoview.analysis.data import Assignment, StudyData
from mammoview.analysis.grid import Grid
from mammoview.arrays import Mask


class Layout(StrEnum):
    CROSSED = "fully crossed"
    NESTED = "cases nested in modalities"
    SPLIT_PLOT = "split-plot"
    INCOMPLETE = "incomplete"


@dataclass(frozen=True)
class Design:
    layout: Layout
    modalities: list[str]
    readers: list[str]
    cases: int
    positives: int
    clusters: int
    reads: int
    missing: list[Assignment]


def layout_of(read: Mask) -> Layout:
    if read.all():
        return Layout.CROSSED
    case_sets = np.array(list({row.tobytes(): row for rows in read for row in rows}.values()))
    if not read.any(-1).all() or case_sets.sum(0).max() > 1:
        return Layout.INCOMPLETE
    return Layout.NESTED if (read == read[:, :1]).all() else Layout.SPLIT_PLOT


def describe_design(data: StudyData, grid: Grid) -> tuple[Design, list[str]]:
    """The design, and what must be said about reads that are missing or were not planned."""
    layout, notes = layout_of(grid.read), []
    blank = [Assignment(r.reader, r.modality, r.case) for r in data.reads if r.rating is None]
    if data.planned is not None:
        done = {
            Assignment(r.reader, r.modality, r.case) for r in data.reads if r.rating is not None
        }
        absent = [each for each in data.planned if each not in done]
        if unplanned := len(done.difference(data.planned)):
            notes.append(f"Reads that were not planned but are included: {unplanned}.")
    elif layout is Layout.INCOMPLETE:
        absent = list(_probably_planned(grid))
        notes.append(
            f"The data hold {grid.read.sum()} of the {grid.read.size} reads of a fully crossed "
            "study and do not say which were planned, so missing reads are inferred."
        )
    else:
        absent = []
    missing = list(dict.fromkeys(blank + absent))
    if missing:
        notes.insert(
            0,
            f"Missing reads: {len(missing)}. None is imputed. The result can be biased if they are "
            "missing for a reason that has to do with the case.",
        )
    counts = len(grid.cases), int(grid.truth.sum()), grid.cluster_count, int(grid.read.sum())
    return Design(layout, grid.modalities, grid.readers, *counts, missing), notes


def _probably_planned(grid: Grid) -> Iterator[Assignment]:
    """Unread cases. In a split-plot, which is at most half full, only those of the reader's own."""
    read = grid.read
    expected = np.ones_like(read)
    by_anyone = np.asarray(read.any(1, keepdims=True))
    if layout_of(by_anyone) is Layout.NESTED:
        expected &= by_anyone
    if read.sum() <= expected.sum() / 2:
        expected &= read.any(0, keepdims=True)
    for modality, reader, case in np.argwhere(expected & ~read):
        yield Assignment(grid.readers[reader], grid.modalities[modality], grid.cases[case])
