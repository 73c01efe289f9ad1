"""ROC curves: empirical, binormal and free-response."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from mammoview.arrays import Array, Doubles

_MOST_CATEGORIES = 20


def empirical_roc(
    truth: Array, scores: Array, weights: Array | None = None
) -> tuple[Doubles, Doubles]:
    """False and true positive fractions at every threshold, from (0, 0) to (1, 1)."""
    return _curve(*_counts(truth, scores, weights))


def sensitivity_at(specificity: float, positive: Array, negative: Array) -> float:
    """On the empirical curve through these counts of cases at each rating, lowest first."""
    return float(_curve_up_to(1 - specificity, positive, negative)[1][-1])


def partial_auc(specificity: float, positive: Array, negative: Array) -> float:
    """The area under that curve from this specificity to 1."""
    false, true = _curve_up_to(1 - specificity, positive, negative)
    return float(np.trapezoid(true, false))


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
    from scipy import optimize  # slow to import

    if len(np.unique(scores)) > _MOST_CATEGORIES:
        scores = np.digitize(
            scores, np.quantile(scores, np.linspace(0, 1, _MOST_CATEGORIES + 1)[1:-1])
        )
    false, true = empirical_roc(truth, scores)
    if not ((false > 0) & (false < 1) & (true > 0) & (true < 1)).any():
        return None
    positive, negative = _counts(truth, scores)

    def cost(parameters: Doubles) -> tuple[float, Doubles]:
        """The mean negative log-likelihood and its gradient."""
        a, b, steps = parameters[0], np.exp(parameters[1]), np.exp(parameters[3:])
        cuts = np.append(parameters[2], steps).cumsum()
        total, slopes = 0.0, []
        for counts, edges in ((negative, cuts), (positive, b * cuts - a)):
            chances = np.diff(special.ndtr(edges), prepend=0, append=1).clip(1e-100)
            total -= float(counts @ np.log(chances))
            slopes.append(np.diff(counts / chances) * np.exp(-(edges**2) / 2) / np.sqrt(2 * np.pi))
        by_step = (slopes[0] + b * slopes[1])[::-1].cumsum()[::-1] * np.append(1, steps)
        gradient = np.array([-slopes[1].sum(), b * slopes[1] @ cuts, *by_step])
        return total / len(truth), gradient / len(truth)

    cuts = special.ndtri((negative + 0.5).cumsum()[:-1] / (negative + 0.5).sum())
    start = np.array([1, 0, cuts[0], *np.log(np.diff(cuts))])
    a, log_b, *_ = optimize.minimize(cost, start, method="BFGS", jac=True, options={"gtol": 1e-8}).x
    return Binormal(float(a), float(np.exp(log_b)))


def _curve(positive: Array, negative: Array) -> tuple[Doubles, Doubles]:
    false, true = (
        np.append(0, counts[::-1].cumsum() / counts.sum()) for counts in (negative, positive)
    )
    return false, true


def _curve_up_to(limit: float, positive: Array, negative: Array) -> tuple[Doubles, Doubles]:
    """The curve cut at a false positive fraction; at the top of any step that stands there."""
    false, true = _curve(positive, negative)
    limit += 1e-12  # 1 - 0.8 falls just short of 0.2
    kept = false <= limit
    return np.append(false[kept], limit), np.append(true[kept], np.interp(limit, false, true))


def _counts(truth: Array, scores: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """Positive and negative cases at each distinct score, lowest first."""
    distinct, category = np.unique(scores, return_inverse=True)
    positive, negative = (
        np.bincount(category[each], None if weights is None else weights[each], len(distinct))
        for each in (truth, ~truth)
    )
    return positive, negative
