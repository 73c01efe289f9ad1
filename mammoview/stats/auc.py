"""The area under the empirical ROC curve, and intervals that respect patients."""

from collections.abc import Callable

import numpy as np

from mammoview.arrays import Array

_RESAMPLES = 2000


def auc(truth: Array, scores: Array) -> float:
    """The chance that a positive case outscores a negative one; ties count half."""
    if truth.all() or not truth.any():
        return float("nan")
    return float(placements(scores[truth], scores[~truth]).mean())


def placements(scores: Array, others: Array, weights: Array | None = None) -> Array:
    """The share of `others`, or of their weight, that each score beats."""
    ranked = np.sort(others)
    below, up_to = np.searchsorted(ranked, scores, "left"), np.searchsorted(ranked, scores, "right")
    if weights is None:
        return np.asarray((below + up_to) / (2 * len(others)))
    running = np.append(0, weights[np.argsort(others)].cumsum())
    return np.asarray((running[below] + running[up_to]) / (2 * running[-1]))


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
