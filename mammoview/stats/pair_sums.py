"""Sums of products of two readings' successes, from which U-statistic variances follow.

A success is 1 where a positive case outscores a negative one, a half for a tie, and otherwise 0.
"""

import math
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Self

import numpy as np

from mammoview.arrays import Array, Doubles, Mask
from mammoview.stats.auc import placements

# From sums over (the same pair, the same positive, the same negative, anything) to sums in which
# every index that is not the same differs.
DISTINCT = np.array([[1, 0, 0, 0], [-1, 1, 0, 0], [-1, 0, 1, 0], [1, -1, -1, 1]], np.float64)
_MOST_PAIRS_LISTED = 100_000


@dataclass(frozen=True)
class PairSums:
    """The axes are (kind of sum, modality, reader, modality, reader)."""

    products: Doubles
    terms: Doubles
    successes: Doubles
    """By (modality, reader), as is `pairs`."""
    pairs: Doubles

    @classmethod
    def of(cls, truth: Mask, ratings: Doubles) -> Self:
        """`ratings` has the axes (modality, reader, case), and NaN for a case that was not read."""
        rows = ratings.reshape(-1, len(truth))
        read = ~np.isnan(rows)
        positives, negatives = (read & truth).astype(float), (read & ~truth).astype(float)
        opponents = positives * negatives.sum(1)[:, None] + negatives * positives.sum(1)[:, None]
        shares = np.zeros(rows.shape)
        for row, seen, share in zip(rows, read, shares, strict=True):
            sick, well = seen & truth, seen & ~truth
            if sick.any() and well.any():
                share[sick] = placements(row[sick], row[well])
                share[well] = 1 - placements(row[well], row[sick])
        common_pairs = (positives @ positives.T) * (negatives @ negatives.T)
        same_pair = np.zeros_like(common_pairs)
        for a, b in combinations_with_replacement(range(len(rows)), 2):
            if common_pairs[a, b]:
                both = read[a] & read[b]
                total = joint_successes(truth[both], rows[a, both], rows[b, both])
                same_pair[a, b] = same_pair[b, a] = total

        def sums(same: Doubles, by_case: Doubles) -> tuple[Doubles, Doubles]:
            sick, well = by_case[:, truth], by_case[:, ~truth]
            totals = sick.sum(1)
            kinds = np.array([same, sick @ sick.T, well @ well.T, np.outer(totals, totals)])
            return kinds.reshape(4, *ratings.shape[:2] * 2), totals.reshape(ratings.shape[:2])

        products, successes = sums(same_pair, shares * opponents)
        terms, pairs = sums(common_pairs, opponents)
        return cls(products, terms, successes, pairs)

    def covariance(self) -> Doubles:
        """The unbiased covariance over cases of each two readings' AUCs (Gallas 2006).

        NaN where one of them has too few cases.
        """
        products, terms = (
            np.tensordot(DISTINCT[3], each, 1) for each in (self.products, self.terms)
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            covariance = self.products[3] / self.terms[3] - products / terms
        return np.where(terms > 0, covariance, np.nan)


def joint_successes(truth: Mask, first: Doubles, second: Doubles) -> float:
    """The sum over pairs of a positive and a negative case of the product of two successes."""
    pairs = int(truth.sum()) * int((~truth).sum())
    if pairs <= _MOST_PAIRS_LISTED:
        a, b = (1 + np.sign(each[truth, None] - each[~truth]) for each in (first, second))
        return float(np.vdot(a, b)) / 4
    # A success is (1 + sign) / 2, and the signs' products over mixed pairs are what Kendall's
    # score of all cases has beyond those of each kind.
    signs = _kendall_score(first, second) - sum(
        _kendall_score(first[kind], second[kind]) for kind in (truth, ~truth)
    )
    aucs = sum(float(placements(each[truth], each[~truth]).mean()) for each in (first, second))
    return (signs + pairs * (2 * aucs - 1)) / 4


def _kendall_score(first: Array, second: Array) -> int:
    """Concordant less discordant pairs."""
    from scipy.stats import kendalltau  # slow to import

    untied = math.prod(
        (len(each) ** 2 - int((np.unique(each, return_counts=True)[1] ** 2).sum())) // 2
        for each in (first, second)
    )
    return round(float(kendalltau(first, second).statistic) * math.sqrt(untied)) if untied else 0
