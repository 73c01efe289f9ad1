"""What follows from calling the cases above a threshold positive."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from mammoview.arrays import Array


@dataclass(frozen=True)
class Confusion:
    true_positive: int
    false_positive: int
    true_negative: int
    false_negative: int

    @classmethod
    def at(cls, truth: Array, scores: Array, threshold: float) -> Self:
        called = scores >= threshold
        cells = (truth & called, ~truth & called, ~truth & ~called, truth & ~called)
        return cls(*(int(cell.sum()) for cell in cells))

    @classmethod
    def at_sensitivity(cls, truth: Array, scores: Array, sensitivity: float) -> Self:
        """At the highest threshold that reaches it."""
        positives = np.sort(scores[truth])[::-1]
        return cls.at(truth, scores, positives[math.ceil(sensitivity * len(positives)) - 1])

    def measures(self) -> dict[str, float | None]:
        """None where a measure has no cases."""
        hit, alarm = self.true_positive, self.false_positive
        clear, miss = self.true_negative, self.false_negative
        fractions = {
            "accuracy": (hit + clear, hit + clear + alarm + miss),
            "precision": (hit, hit + alarm),
            "recall": (hit, hit + miss),
            "specificity": (clear, clear + alarm),
            "f1": (2 * hit, 2 * hit + alarm + miss),
        }
        return {name: part / whole if whole else None for name, (part, whole) in fractions.items()}


def calibration_curve(
    truth: Array, scores: Array, bins: int = 5
) -> tuple[list[float], list[float]]:
    """The mean score and the share of positives in equally filled bins."""
    from sklearn import calibration  # slow to import

    shares, means = calibration.calibration_curve(truth, scores, n_bins=bins, strategy="quantile")
    return means.tolist(), shares.tolist()
