"""Agreement between readers. The axes are (reader, case), with NaN for a case that was not read.

Only cases with two or more readers count. A figure is None where nothing varies or no case does.
"""

import numpy as np

from mammoview.arrays import Doubles
from mammoview.stats.auc import placements


def pairwise_agreement(decisions: Doubles) -> float | None:
    """The chance that two readers of one case decide alike."""
    shared = _read_twice(decisions)
    return 1 - 2 * float(np.nanvar(shared, axis=0, ddof=1).mean()) if shared.size else None


def fleiss_kappa(decisions: Doubles) -> float | None:
    observed = pairwise_agreement(decisions)
    if observed is None:
        return None
    share = float(np.nanmean(_read_twice(decisions), axis=0).mean())
    return 1 - (1 - observed) / (2 * share * (1 - share)) if 0 < share < 1 else None


def krippendorff_alpha(ratings: Doubles) -> float | None:
    """With the ordinal metric, which is the squared distance between mid-ranks."""
    ranks = _read_twice(ratings)
    read = ~np.isnan(ranks)
    levels, level = np.unique(ranks[read], return_inverse=True)
    if len(levels) < 2:
        return None
    ranks[read] = placements(levels, ranks[read])[level]
    within = np.average(np.nanvar(ranks, axis=0, ddof=1), weights=read.sum(0))
    return float(1 - within / ranks[read].var(ddof=1))


def _read_twice(values: Doubles) -> Doubles:
    return np.asarray(values[:, (~np.isnan(values)).sum(0) > 1])
