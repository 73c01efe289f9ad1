"""Intervals and tests from an estimate, its variance and their degrees of freedom."""

import math
from dataclasses import dataclass, replace
from typing import Self

from scipy import special

CONFIDENCE = 0.95
# Sums that cancel exactly on paper leave about 1e-16.
NO_VARIANCE = 1e-14


@dataclass(frozen=True)
class Estimate:
    """A figure. The other fields are None where its variance is zero, negative or unknown."""

    value: float
    standard_error: float | None = None
    df: float | None = None
    """Infinite where the normal distribution applies."""
    low: float | None = None
    high: float | None = None
    p: float | None = None
    """Two-sided, against zero. Only differences have one."""

    @classmethod
    def of(cls, value: float, variance: float, df: float = math.inf, *, test: bool = False) -> Self:
        if not (variance > NO_VARIANCE and df > 0):
            return cls(float(value))
        value, error = float(value), math.sqrt(variance)
        reach = error * float(special.stdtrit(df, (1 + CONFIDENCE) / 2))
        p = 2 * float(special.stdtr(df, -abs(value) / error)) if test else None
        return cls(value, error, float(df), value - reach, value + reach, p)

    def within(self, lowest: float, highest: float) -> Self:
        """With its interval cut to what is possible."""
        if self.low is None or self.high is None:
            return self
        return replace(self, low=max(self.low, lowest), high=min(self.high, highest))


@dataclass(frozen=True)
class FTest:
    """With an infinite `df2` this is the chi-square test of `F * df1` on `df1` degrees."""

    F: float
    df1: int
    df2: float
    p: float

    @classmethod
    def of(cls, mean_square: float, error: float, df1: int, df2: float) -> Self | None:
        if not (error > NO_VARIANCE and df1 > 0 and df2 > 0):
            return None
        ratio = float(mean_square / error)
        p = special.chdtrc(df1, ratio * df1) if math.isinf(df2) else special.fdtrc(df1, df2, ratio)
        return cls(ratio, df1, float(df2), float(p))


@dataclass(frozen=True)
class NonInferiority:
    margin: float
    t: float
    p: float
    """One-sided."""
    shown: bool
    """Whether the whole interval lies on the good side of the margin."""


def non_inferiority(
    difference: Estimate, margin: float, higher_is_better: bool = True
) -> NonInferiority | None:
    """Chen, Petrick and Sahiner (2012): is the new modality less than `margin` worse?"""
    if difference.standard_error is None or difference.df is None:
        return None
    gain = difference.value if higher_is_better else -difference.value
    t = (gain + margin) / difference.standard_error
    p = float(special.stdtr(difference.df, -t))
    return NonInferiority(margin, t, p, p < (1 - CONFIDENCE) / 2)


@dataclass(frozen=True)
class Inference:
    """What every multi-reader method gives. Modalities and readers are named by position."""

    test: FTest | None
    means: list[Estimate]
    differences: dict[tuple[int, int], Estimate]
    """For each pair (earlier, later): the later modality less the earlier."""
    readers: dict[tuple[int, int], Estimate]
    """By (modality, reader)."""
    reader_differences: dict[tuple[int, int, int], Estimate]
    """By (earlier modality, later modality, reader)."""
