"""From the networks' logits to the scores of breasts and exams."""

from collections.abc import Iterable, Sequence

import numpy as np

from mammoview.scoring.card import Combination
from mammoview.stats.logistic import probability


def mean_of_views(logits: Sequence[float]) -> float:
    """The logit of the mean of the views' scores."""
    mean = np.mean([probability(logit) for logit in logits])
    return float(np.log(mean / (1 - mean)))


def breast_logit(combination: Combination, transformer: float | None, multipatch: float) -> float:
    if transformer is None:  # it takes none of this breast's views
        return multipatch
    return (
        combination.transformer_weight * transformer
        + combination.multipatch_weight * multipatch
        + combination.bias
    )


def exam_logit(
    combination: Combination, breasts: Iterable[float], transformer: float | None
) -> float:
    if combination.exam_score == "higher breast" or transformer is None:
        return max(breasts)
    return (max(breasts) + transformer) / 2
