"""The method of Obuchowski and Rockette (1995) with Hillis's (2007) degrees of freedom.

Figures have the axes (modality, reader). Their covariance over cases has those axes twice.
"""

import math
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from mammoview.arrays import Doubles
from mammoview.stats.inference import NO_VARIANCE, Estimate, FTest, Inference


@dataclass(frozen=True)
class Components:
    """The model's mean squares and covariances. One that the design cannot give is 0."""

    ms_modality: float
    ms_reader: float
    ms_interaction: float
    error: float
    cov1: float
    """The same reader in different modalities."""
    cov2: float
    """Different readers in the same modality."""
    cov3: float
    """Different readers in different modalities."""

    @classmethod
    def of(cls, figures: Doubles, covariance: Doubles) -> Self:
        modalities, readers = figures.shape
        centred = figures - figures.mean()
        by_modality, by_reader = centred.mean(1, keepdims=True), centred.mean(0, keepdims=True)
        same_modality = np.eye(modalities, dtype=bool)[:, None, :, None]
        same_reader = np.eye(readers, dtype=bool)[None, :, None, :]
        error, cov1, cov2, cov3 = (
            float(covariance[modality & reader].mean()) if (modality & reader).any() else 0.0
            for reader in (same_reader, ~same_reader)
            for modality in (same_modality, ~same_modality)
        )
        ms_modality, ms_reader, ms_interaction = (
            float(times * (effects**2).sum() / max(df, 1))
            for times, effects, df in (
                (readers, by_modality, modalities - 1),
                (modalities, by_reader, readers - 1),
                (1, centred - by_modality - by_reader, (modalities - 1) * (readers - 1)),
            )
        )
        return cls(ms_modality, ms_reader, ms_interaction, error, cov1, cov2, cov3)

    @property
    def shared(self) -> float:
        """What readers share of the cases' effect on a difference; never negative in the model."""
        return max(self.cov2 - self.cov3, 0)

    @property
    def interaction_variance(self) -> float:
        return self.ms_interaction - self.error + self.cov1 + self.shared


def obuchowski_rockette(
    figures: Doubles, covariance: Doubles, *, fixed_readers: bool = False, fixed_cases: bool = False
) -> Inference:
    modalities, readers = figures.shape
    if fixed_cases:
        covariance = np.zeros_like(covariance)

    def error_term(between: float, df: int, own: float, shared: float) -> tuple[float, float]:
        """The variance of a mean over readers times their number, and its degrees of freedom."""
        if fixed_readers:
            return own + (readers - 1) * shared, math.inf
        term = between + readers * max(shared, 0)
        return term, df * (term / between) ** 2 if between > NO_VARIANCE else math.inf

    means = []
    for modality in range(modalities):
        only = slice(modality, modality + 1)
        part = Components.of(figures[only], covariance[only, :, only])
        term, df = error_term(part.ms_reader, readers - 1, part.error, part.cov2)
        means.append(Estimate.of(figures[modality].mean(), term / readers, df))

    whole = Components.of(figures, covariance)
    term, df = error_term(
        whole.ms_interaction,
        (modalities - 1) * (readers - 1),
        whole.error - whole.cov1,
        whole.cov2 - whole.cov3,
    )
    pairs = list(combinations(range(modalities), 2))
    differences = {
        (a, b): Estimate.of((figures[b] - figures[a]).mean(), 2 * term / readers, df, test=True)
        for a, b in pairs
    }
    each_reader, reader_differences = {}, {}
    for reader in range(readers):
        only = slice(reader, reader + 1)
        part = Components.of(figures[:, only], covariance[:, only, :, only])
        for modality, value in enumerate(figures[:, reader]):
            variance = covariance[modality, reader, modality, reader]
            each_reader[modality, reader] = Estimate.of(value, variance)
        for a, b in pairs:
            reader_differences[a, b, reader] = Estimate.of(
                figures[b, reader] - figures[a, reader], 2 * (part.error - part.cov1), test=True
            )
    test = FTest.of(whole.ms_modality, term, modalities - 1, df)
    return Inference(test, means, differences, each_reader, reader_differences)
