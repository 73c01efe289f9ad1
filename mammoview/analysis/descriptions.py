"""Figures that describe the reads and test nothing."""

from collections.abc import Iterator

import numpy as np

from mammoview.analysis.grid import Grid
from mammoview.analysis.results import Agreement, BinormalFit, Changes, ReadingTime
from mammoview.stats.agreement import fleiss_kappa, krippendorff_alpha, pairwise_agreement
from mammoview.stats.roc import fit_binormal


def reading_times(grid: Grid) -> Iterator[ReadingTime]:
    for modality, seconds in zip(grid.modalities, grid.seconds, strict=True):
        if (timed := seconds[~np.isnan(seconds)]).size:
            quartiles = np.quantile(timed, [0.5, 0.25, 0.75]).tolist()
            yield ReadingTime(modality, timed.size, float(timed.mean()), *quartiles)


def agreement(grid: Grid) -> Iterator[Agreement]:
    for modality, ratings, recalls in zip(grid.modalities, grid.ratings, grid.recalls, strict=True):
        figures = krippendorff_alpha(ratings), fleiss_kappa(recalls), pairwise_agreement(recalls)
        if any(each is not None for each in figures):
            yield Agreement(modality, *figures)


def changes(grid: Grid) -> Iterator[Changes]:
    """Each reader's, then everyone's."""
    if len(grid.modalities) < 2:
        return
    shifts = grid.recalls[1] - grid.recalls[0]
    for reader, shift in (*zip(grid.readers, shifts, strict=True), (None, shifts)):
        if pairs := int((~np.isnan(shift)).sum()):
            gained, lost, recalled, cleared = (
                int((shift[..., kind] == step).sum())
                for kind in (grid.truth, ~grid.truth)
                for step in (1, -1)
            )
            better, worse = gained + cleared, lost + recalled
            yield Changes(reader, pairs, gained, cleared, better, lost, recalled, worse)


def binormal_fits(grid: Grid) -> Iterator[BinormalFit]:
    read = grid.read
    for modality, reader in np.argwhere(read.any(-1)):
        seen = read[modality, reader]
        truth, ratings = grid.truth[seen], grid.ratings[modality, reader, seen]
        fit = fit_binormal(truth, ratings) if truth.any() and not truth.all() else None
        figures = (fit.a, fit.b, fit.auc) if fit else (None, None, None)
        yield BinormalFit(grid.modalities[modality], grid.readers[reader], *figures)
