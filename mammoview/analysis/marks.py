"""Judged marks as the two samples of the wAFROC curve (Chakraborty and Berbaum 2004)."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from mammoview.analysis.data import AnalysisError, StudyData
from mammoview.analysis.grid import Grid
from mammoview.arrays import Array, Doubles
from mammoview.stats.merit import Sample


@dataclass(frozen=True)
class MarkGrid:
    """What is unmarked is rated minus infinity."""

    grid: Grid
    lesion_cases: Array
    weights: Doubles
    """They sum to 1 within a case."""
    lesion_ratings: Doubles
    """By (modality, reader, lesion)."""
    false_ratings: Doubles
    """The highest false mark, by (modality, reader, case)."""

    @classmethod
    def of(cls, data: StudyData, grid: Grid) -> Self:
        modalities, readers, cases = (
            {name: number for number, name in enumerate(names)}
            for names in (grid.modalities, grid.readers, grid.cases)
        )
        lesions = [each for each in data.lesions if each.case in cases]
        numbers = {(each.case, each.lesion): number for number, each in enumerate(lesions)}
        if len(numbers) < len(lesions) or not all(0 < each.weight < math.inf for each in lesions):
            raise AnalysisError("Each lesion must be listed once, with a weight above 0.")
        owners = np.array([cases[each.case] for each in lesions], np.intp)
        weights = np.array([each.weight for each in lesions], np.float64)
        totals = np.bincount(owners, weights, len(cases))
        for case in np.flatnonzero((totals > 0) != grid.truth):
            problem = "is positive but has no" if grid.truth[case] else "is negative but has a"
            raise AnalysisError(f"Case {grid.cases[case]} {problem} lesion.")
        read = grid.read
        hits = np.full((*read.shape[:2], len(lesions)), -np.inf)
        false = np.full(read.shape, -np.inf)
        for mark in data.marks:
            about = f"A mark on case {mark.case} (reader {mark.reader}, modality {mark.modality})"
            cell = modalities.get(mark.modality, -1), readers.get(mark.reader, -1)
            place = (*cell, cases.get(mark.case, -1))
            if -1 in place or not read[place] or not math.isfinite(mark.rating):
                raise AnalysisError(f"{about} belongs to no read, or has no rating.")
            if mark.lesion is None:
                false[place] = max(false[place], mark.rating)
            elif (mark.case, mark.lesion) in numbers:
                place = (*cell, numbers[mark.case, mark.lesion])
                hits[place] = max(hits[place], mark.rating)
            else:
                raise AnalysisError(f"{about} names the unknown lesion {mark.lesion}.")
        return cls(grid, owners, weights / totals[owners], hits, false)

    def samples(self, modality: int, reader: int) -> tuple[Sample, Sample]:
        """The lesions and the negative cases of one reader in one modality."""
        grid = self.grid
        read = ~np.isnan(grid.ratings[modality, reader])
        seen, negative = read[self.lesion_cases], read & ~grid.truth
        clusters = grid.clusters[self.lesion_cases[seen]]
        return (
            Sample(self.lesion_ratings[modality, reader, seen], clusters, self.weights[seen]),
            Sample(self.false_ratings[modality, reader, negative], grid.clusters[negative]),
        )
