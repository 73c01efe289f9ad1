"""The AUC's variance over readers and cases in any design (Gallas et al. 2009), as in iMRMC.

A reader counts in proportion to the pairs of cases that they read. Cases must be independent.
"""

import math
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from mammoview.arrays import Doubles, Mask
from mammoview.stats.inference import Estimate, FTest, Inference
from mammoview.stats.pair_sums import DISTINCT, PairSums

_DISTINCT_READERS_TOO = np.kron([[1, 0], [-1, 1]], DISTINCT)
# The moments whose two terms share only a negative case, a positive case and a reader.
_SOURCES = [6, 5, 3]
# iMRMC rounds the degrees of freedom down, and above this uses the normal distribution.
_NORMAL_ABOVE_DF = 50


@dataclass(frozen=True)
class Moments:
    """The eight moments of two modalities' successes, and their weights in the covariance."""

    unbiased: Doubles
    biased: Doubles
    coefficients: Doubles
    shares: Doubles
    """How often two terms share each source of variation: one over its effective number."""
    complete: bool
    """Whether some terms share nothing, without which there is no unbiased variance."""

    @classmethod
    def of(cls, sums: PairSums, first: int, second: int) -> Self:
        products, terms = (
            np.concatenate([block.trace(axis1=1, axis2=2), block.sum((1, 2))])
            for block in (each[:, first, :, second] for each in (sums.products, sums.terms))
        )
        distinct = _DISTINCT_READERS_TOO @ terms
        return cls(
            _DISTINCT_READERS_TOO @ products / np.maximum(distinct, 1),
            products / np.maximum(terms, 1),
            distinct / terms[7] - np.eye(8)[7],
            terms[_SOURCES] / terms[7],
            bool(distinct[7] > 0),
        )

    def covariance(self, biased: bool) -> float:
        moments = self.biased if biased else self.unbiased
        return float(self.coefficients @ moments) if self.complete else math.nan

    @property
    def components(self) -> Doubles:
        return np.where(self.shares > 0, self.biased[_SOURCES] - self.biased[7], 0)

    @property
    def dfs(self) -> Doubles:
        return np.maximum(np.round(1 / self.shares - 1), 1)


@dataclass(frozen=True)
class Variance:
    value: float
    df: float
    """Obuchowski, Gallas and Hillis (2012), and never below that of the scarcest source."""

    @classmethod
    def of_mean(cls, own: Moments, biased: bool) -> Self:
        return cls._from(own.covariance(biased), own.components**2 / own.dfs**3, own.dfs)

    @classmethod
    def of_difference(cls, first: Moments, second: Moments, both: Moments, biased: bool) -> Self:
        dfs = np.minimum(first.dfs, second.dfs)
        paired = (first.components + second.components - 2 * both.components) ** 2 / dfs**3
        unpaired = first.components**2 / first.dfs**3 + second.components**2 / second.dfs**3
        value = first.covariance(biased) + second.covariance(biased) - 2 * both.covariance(biased)
        return cls._from(value, np.where(both.shares > 0, paired, unpaired), dfs)

    @classmethod
    def _from(cls, value: float, spreads: Doubles, dfs: Doubles) -> Self:
        df = value**2 / spreads.sum() if spreads.any() else math.inf
        return cls(value, float(max(dfs.min(), df)))

    def around(self, value: float, test: bool = False) -> Estimate:
        df = math.inf if self.df > _NORMAL_ABOVE_DF else math.floor(self.df)
        return Estimate.of(value, self.value, df, test=test)


def u_statistics(sums: PairSums, *, biased: bool = False) -> Inference:
    """Every modality needs a reader with both kinds of case. The test is of the first two.

    `biased` takes the maximum-likelihood moments, whose variance is a little too large.
    """
    aucs = sums.successes.sum(1) / sums.pairs.sum(1)
    own = [Moments.of(sums, modality, modality) for modality in range(len(aucs))]
    means = [
        Variance.of_mean(each, biased).around(auc) for each, auc in zip(own, aucs, strict=True)
    ]
    covariance = sums.covariance()
    readers = {
        (m, r): Estimate.of(sums.successes[m, r] / sums.pairs[m, r], covariance[m, r, m, r])
        for m, r in np.argwhere(sums.pairs).tolist()
    }
    test, differences, reader_differences = None, {}, {}
    for a, b in combinations(range(len(aucs)), 2):
        variance = Variance.of_difference(own[a], own[b], Moments.of(sums, a, b), biased)
        differences[a, b] = difference = variance.around(aucs[b] - aucs[a], test=True)
        if (a, b) == (0, 1) and difference.p is not None:
            test = FTest(difference.value**2 / variance.value, 1, variance.df, difference.p)
        for r in np.flatnonzero(sums.pairs[a] * sums.pairs[b]).tolist():
            reader_differences[a, b, r] = Estimate.of(
                readers[b, r].value - readers[a, r].value,
                covariance[a, r, a, r] + covariance[b, r, b, r] - 2 * covariance[a, r, b, r],
                test=True,
            )
    return Inference(test, means, differences, readers, reader_differences)


def share_as_auc(counted: Mask, outcomes: Doubles) -> tuple[Mask, Doubles]:
    """Truth and ratings whose AUC is the share of `counted` cases with an outcome of 1, not 0.

    As in iMRMC, the other cases are rated a half. Where a reader has too few of them, stand-ins
    that everyone read take their place: enough never to be the scarcest source of variation.
    """
    read = ~np.isnan(outcomes)
    if (read[..., ~counted].sum(-1)[read.any(-1)] >= 2).all():
        return counted, np.where(counted | ~read, outcomes, 0.5)
    modalities, readers, _ = outcomes.shape
    stand_ins = np.full((modalities, readers, readers + 1), 0.5)
    ratings = np.concatenate([outcomes[..., counted], stand_ins], axis=-1)
    return np.arange(ratings.shape[-1]) < counted.sum(), ratings
