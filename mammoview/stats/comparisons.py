"""Tests of whether one system's AUC exceeds another's."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from mammoview.arrays import Array
from mammoview.stats.auc import placements


@dataclass(frozen=True)
class Comparison:
    difference: float
    statistic: float
    p: float


def delong(truth: Array, first: Array, second: Array) -> Comparison | None:
    """DeLong et al. (1988), two-sided, for two sets of scores on the same independent cases.

    None where the difference has no variance to test it against.
    """
    if min(truth.sum(), (~truth).sum()) < 2:
        return None
    differences = [
        placements(first[own], first[~own]) - placements(second[own], second[~own])
        for own in (truth, ~truth)
    ]
    error = np.sqrt(sum(each.var(ddof=1) / len(each) for each in differences))
    if error == 0:
        return None
    difference = float(differences[0].mean())
    return Comparison(
        difference, float(difference / error), float(2 * stats.norm.sf(abs(difference) / error))
    )


def welch(higher: Array, lower: Array) -> Comparison | None:
    """One-sided, on the AUCs of repeated trainings: is the first system's mean the greater?"""
    if min(len(higher), len(lower)) < 2 or not (np.ptp(higher) or np.ptp(lower)):
        return None
    test = stats.ttest_ind(higher, lower, equal_var=False, alternative="greater")
    return Comparison(
        float(higher.mean() - lower.mean()), float(test.statistic), float(test.pvalue)
    )
