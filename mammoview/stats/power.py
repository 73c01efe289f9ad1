"""Power and sample size for comparing two modalities (Hillis, Obuchowski and Berbaum 2011)."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import Self

from scipy import special

from mammoview.stats.obuchowski_rockette import Components

FEWEST_CASES = 10
MOST_CASES = 1_000_000


@dataclass(frozen=True)
class Variances:
    """What varies in a difference between modalities, in a crossed study of `cases` cases."""

    interaction: float
    """The variance of modality by reader."""
    own: float
    """Var - Cov1."""
    shared: float
    """Cov2 - Cov3."""
    cases: int

    @classmethod
    def of_pilot(cls, pilot: Components, cases: int) -> Self:
        return cls(
            max(pilot.interaction_variance, 0), pilot.error - pilot.cov1, pilot.shared, cases
        )


@dataclass(frozen=True)
class Hypothesis:
    effect: float
    """The true gain. It may be 0 with a margin."""
    margin: float | None = None
    """With one, the test is of non-inferiority, one-sided at half of `alpha`."""
    alpha: float = 0.05
    fixed_readers: bool = False
    fixed_cases: bool = False


def auc_variance(auc: float, positives: float, negatives: float) -> float:
    """Obuchowski's (1994) approximation for one reader, from the binormal model."""
    a_squared = 2 * float(special.ndtri(auc)) ** 2
    spread = (5 * a_squared + 8) / positives + (a_squared + 8) / negatives
    return 0.0099 * math.exp(-a_squared / 2) * spread


def power(variances: Variances, hypothesis: Hypothesis, readers: int, cases: int) -> float:
    scale = variances.cases / cases
    between_readers = variances.interaction + scale * max(variances.own - variances.shared, 0)
    if hypothesis.fixed_readers:
        error, df = scale * (variances.own + (readers - 1) * variances.shared), math.inf
    elif hypothesis.fixed_cases:
        error, df = between_readers, readers - 1
    else:
        error = between_readers + scale * readers * variances.shared
        df = (readers - 1) * (error / between_readers) ** 2 if between_readers else math.inf
    shift = (hypothesis.effect + (hypothesis.margin or 0)) * math.sqrt(readers / (2 * error))
    tails = (shift,) if hypothesis.margin is not None else (shift, -shift)
    return min(sum(_upper_tail(each, df, hypothesis.alpha / 2) for each in tails), 1.0)


def cases_needed(
    variances: Variances, hypothesis: Hypothesis, readers: int, wanted: float
) -> int | None:
    """The fewest cases that give the wanted power; None where so few readers never reach it."""

    def enough(cases: int) -> bool:
        return power(variances, hypothesis, readers, cases) >= wanted

    # More cases also lower the degrees of freedom, so power can fall again: search upwards.
    low = high = FEWEST_CASES
    while not enough(high):
        if high > MOST_CASES:
            return None
        low, high = high, math.ceil(high * 1.05)
    return bisect_left(range(high), True, low, key=enough)


def _upper_tail(shift: float, df: float, level: float) -> float:
    """The chance that a t statistic with this noncentrality passes the critical value."""
    normal = float(special.ndtr(shift + special.ndtri(level)))
    if math.isinf(df):
        return normal
    tail = float(special.nctdtr(df, -shift, special.stdtrit(df, level)))
    return normal if math.isnan(tail) else tail  # SciPy gives up only far out in a tail
