"""ROC curves: empirical, binormal and free-response."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from mammoview.arrays import Array, Doubles

_MOST_CATEGORIES = 20


def empirical_roc(truth: Array, scores: Array) -> tuple[Doubles, Doubles]:
    """False and true positive fractions at every threshold, from (0, 0) to (1, 1)."""
    positive, negative = _counts(truth, scores)
    false, true = (
        np.append(0, counts[::-1].cumsum() / counts.sum()) for counts in (negative, positive)
    )
    return false, true


def froc(lesion_scores: Array, false_scores: Array, images: int) -> tuple[Doubles, Doubles]:
    """False marks an image, and the share of lesions found, at every threshold.

    A lesion with no mark has the score 0.
    """
    thresholds = np.unique(np.concatenate([lesion_scores, false_scores, [np.inf]]))[::-1]
    thresholds = thresholds[thresholds > 0]
    false, found = (
        len(each) - np.searchsorted(np.sort(each), thresholds)
        for each in (false_scores, lesion_scores)
    )
    return false / max(images, 1), found / max(len(lesion_scores), 1)


@dataclass(frozen=True)
class Binormal:
    """TPF = Phi(a + b * Phi^-1(FPF))."""

    a: float
    b: float

    @property
    def auc(self) -> float:
        return float(special.ndtr(self.a / np.hypot(1, self.b)))

    def true_fraction(self, false_fraction: Doubles) -> Doubles:
        return np.asarray(special.ndtr(self.a + self.b * special.ndtri(false_fraction)), np.float64)


def fit_binormal(truth: Array, scores: Array) -> Binormal | None:
    """The maximum-likelihood fit of Dorfman and Alf (1969); None without an interior ROC point.

    Continuous scores are grouped into twenty equally filled categories first.
    """
    if len(np.unique(scores)) > _MOST_CATEGORIES:
        scores = np.digitize(
            scores, np.quantile(scores, np.linspace(0, 1, _MOST_CATEGORIES + 1)[1:-1])
        )
    false, true = empirical_roc(truth, scores)
    if not ((false > 0) & (false < 1) & (true > 0) & (true < 1)).any():
        return None
    positive, negative = _counts(truth, scores)

    def cost(parameters: Doubles) -> float:
        a, log_b, first, *log_steps = parameters
        cuts = np.cumsum([first, *np.exp(log_steps)])
        total = 0.0
        for counts, edges in ((negative, cuts), (positive, np.exp(log_b) * cuts - a)):
            chances = np.diff(special.ndtr(edges), prepend=0, append=1)
            total -= float(counts @ np.log(chances.clip(1e-300)))
        return total / len(truth)

    cuts = special.ndtri((negative + 0.5).cumsum()[:-1] / (negative + 0.5).sum())
    start = np.array([1, 0, cuts[0], *np.log(np.diff(cuts))])
    a, log_b, *_ = optimize.minimize(
        cost, start, method="BFGS", jac="3-point", options={"gtol": 1e-8}
    ).x
    return Binormal(float(a), float(np.exp(log_b)))


def _counts(truth: Array, scores: Array) -> tuple[Array, Array]:
    """Positive and negative cases at each distinct score, lowest first."""
    distinct, category = np.unique(scores, return_inverse=True)
    positive, negative = (
        np.bincount(category[each], minlength=len(distinct)) for each in (truth, ~truth)
    )
    return positive, negative
