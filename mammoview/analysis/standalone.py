"""The AI alone as a second modality, in which it reads each reader's cases in their place.

Its figure does not vary between readers, so this is the one-modality test of Hillis (2007) on each
reader's difference from the AI.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from mammoview.analysis.data import AnalysisError, StudyData
from mammoview.analysis.grid import Grid
from mammoview.arrays import Doubles

AI_ALONE = "AI alone"


def scores_of(grid: Grid, scores: Mapping[str, float]) -> Doubles:
    """By case; NaN where the AI has none."""
    return np.array([scores.get(case) for case in grid.cases], np.float64)


def beside_ai(grid: Grid, modality: int, scores: Mapping[str, float]) -> Grid:
    """One modality as the reference and the AI as the compared one, on the cases that it scored."""
    ai = scores_of(grid, scores)
    scored = ~np.isnan(ai)
    if not scored.any():
        raise AnalysisError("The AI has a score for none of the cases that were read.")
    readers = grid.ratings[modality][:, scored]
    ratings = np.array([readers, np.where(np.isnan(readers), np.nan, ai[scored])])
    unknown = np.full(ratings.shape, np.nan)
    return Grid(
        [f"Readers ({grid.modalities[modality]})", AI_ALONE],
        grid.readers,
        [case for case, kept in zip(grid.cases, scored, strict=True) if kept],
        grid.truth[scored],
        np.unique(grid.clusters[scored], return_inverse=True)[1],
        ratings,
        unknown,
        unknown,
    )


def with_reader_as_ai(data: StudyData, name: str) -> StudyData:
    """For a table in which one of the readers is the algorithm."""
    own = [read for read in data.reads if read.reader.casefold() == name.casefold()]
    if not own:
        raise AnalysisError(f"There is no reader {name} to take as the AI.")
    scores: dict[str, float] = {}
    for read in own:
        if read.rating is not None and scores.setdefault(read.case, read.rating) != read.rating:
            raise AnalysisError(f"The AI, {name}, has two different scores for case {read.case}.")
    ai = own[0].reader
    return replace(
        data,
        reads=[read for read in data.reads if read.reader != ai],
        marks=[mark for mark in data.marks if mark.reader != ai],
        planned=data.planned and [each for each in data.planned if each.reader != ai],
        ai_scores=scores,
    )
