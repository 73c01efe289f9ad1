"""The area under the empirical ROC curve, and intervals that respect patients."""

from collections.abc import Callable

import numpy as np

from mammoview.arrays import Array

_RESAMPLES = 2000


def auc(truth: Array, scores: Array) -> float:
    """The chance that a positive case outscores a negative one; ties count half."""
    positive, negative = scores[truth], np.sort(scores[~truth])
    if not (positive.size and negative.size):
        return float("nan")
    below = np.searchsorted(negative, positive, "left") + np.searchsorted(
        negative, positive, "right"
    )
    return float(below.sum() / (2 * positive.size * negative.size))


def interval_by_patient(
    statistic: Callable[[Array], float], patients: Array
) -> tuple[float, float]:
    """A 95% percentile bootstrap interval in which a patient's cases are resampled together.

    `statistic` gets the positions of the drawn cases.
    """
    _, owner = np.unique(patients, return_inverse=True)
    count = int(owner.max()) + 1
    random = np.random.default_rng(0)
    draws = (random.multinomial(count, np.full(count, 1 / count)) for _ in range(_RESAMPLES))
    estimates = [statistic(np.repeat(np.arange(len(owner)), times[owner])) for times in draws]
    low, high = np.nanpercentile(estimates, [2.5, 97.5])
    return float(low), float(high)
