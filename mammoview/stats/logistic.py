"""The logistic function, without SciPy, which is slow to import."""

import math

_LARGEST_LOGIT = 30.0


def probability(logit: float) -> float:
    """Never exactly 0 or 1, so that it can be turned back into a logit."""
    return 1 / (1 + math.exp(-min(max(logit, -_LARGEST_LOGIT), _LARGEST_LOGIT)))
