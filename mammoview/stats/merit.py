"""One reader's figure of merit in one modality, and how it depends on each cluster of cases.

A cluster is what is resampled: a woman with both her breasts, or else a single case. Clusters are
numbered from 0 to `count` - 1 across the whole study. Each function returns None where fewer than
two clusters supply a kind of case that it needs.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from mammoview.arrays import Array, Doubles, Mask
from mammoview.stats.auc import placements


@dataclass(frozen=True)
class Sample:
    """Scores with the cluster of each. A case's weight of 1 may be shared among its lesions."""

    scores: Doubles
    clusters: Array
    weights: Doubles | None = None

    def by_cluster(self, values: Doubles, count: int) -> Doubles:
        weighted = values if self.weights is None else values * self.weights
        return np.bincount(self.clusters, weighted, count).astype(np.float64, copy=False)

    def sizes(self, count: int) -> Doubles:
        return self.by_cluster(np.ones(len(self.scores)), count)


@dataclass(frozen=True)
class Influence:
    """Each cluster's centred share of a figure, through one kind of case."""

    residuals: Doubles
    clusters: int


@dataclass(frozen=True)
class Merit:
    value: float
    left_out: Doubles
    """The figure without each cluster in turn."""
    used: Mask
    """The clusters that the figure rests on."""
    influences: tuple[Influence, ...] = ()


def mean_merit(sample: Sample, count: int) -> Merit | None:
    """A share or a mean, such as sensitivity or reading time."""
    sizes, sums = sample.sizes(count), sample.by_cluster(sample.scores, count)
    if np.count_nonzero(sizes) < 2:
        return None
    left_out = (sums.sum() - sums) / (sizes.sum() - sizes)
    return Merit(float(sums.sum() / sizes.sum()), left_out, sizes > 0, (_influence(sums, sizes),))


def area_merit(positive: Sample, negative: Sample, count: int) -> Merit | None:
    """The weighted chance that a positive outscores a negative: the AUC, or the wAFROC area.

    Leaving a cluster out removes its rows and columns from the sum over pairs, so one sort gives
    every jackknife value.
    """
    positives, negatives = positive.sizes(count), negative.sizes(count)
    if min(np.count_nonzero(positives), np.count_nonzero(negatives)) < 2:
        return None
    wins = positive.by_cluster(placements(positive.scores, negative.scores), count)
    beaten = 1 - placements(negative.scores, positive.scores, positive.weights)
    losses = negative.by_cluster(beaten, count)
    remaining = (wins.sum() - wins) * negatives.sum() - losses * positives.sum()
    if (positives * negatives).any():
        remaining += positive.by_cluster(_wins_within_clusters(positive, negative), count)
    return Merit(
        float(wins.sum() / positives.sum()),
        remaining / ((positives.sum() - positives) * (negatives.sum() - negatives)),
        positives + negatives > 0,
        (_influence(wins, positives), _influence(losses, negatives)),
    )


def curve_merit(
    figure: Callable[[Array, Array], float], positive: Sample, negative: Sample, count: int
) -> Merit | None:
    """Any figure of the positives and negatives at each rating, lowest first.

    It is recomputed once for each different pattern of ratings that a cluster holds.
    """
    samples = (positive, negative)
    if min(np.count_nonzero(each.sizes(count)) for each in samples) < 2:
        return None
    levels = np.unique(np.concatenate([each.scores for each in samples]))
    counts = np.zeros((2, len(levels)))
    held: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for side, sample in enumerate(samples):
        ranks = np.searchsorted(levels, sample.scores)
        np.add.at(counts[side], ranks, 1)
        for cluster, rank in zip(sample.clusters.tolist(), ranks.tolist(), strict=True):
            held[cluster].append((side, rank))
    value = figure(*counts)
    left_out, known = np.full(count, value), {}
    for cluster, places in held.items():
        pattern = tuple(sorted(places))
        if pattern not in known:
            fewer = counts.copy()
            np.subtract.at(fewer, tuple(np.transpose(places)), 1)
            known[pattern] = figure(*fewer)
        left_out[cluster] = known[pattern]
    return Merit(value, left_out, np.isin(np.arange(count), list(held)))


def jackknife_covariance(merits: Sequence[Merit]) -> Doubles:
    used = np.any([each.used for each in merits], axis=0)
    centred = np.array([each.left_out[used] for each in merits])
    centred -= centred.mean(1, keepdims=True)
    count = centred.shape[1]
    return np.asarray(centred @ centred.T * (count - 1) / count)


def delong_covariance(merits: Sequence[Merit]) -> Doubles:
    """DeLong et al. (1988), as Obuchowski (1997) extends it to clusters."""
    covariance, sides = np.zeros((len(merits), len(merits))), []
    for influences in zip(*(each.influences for each in merits), strict=True):
        sides.append(np.array([each.residuals for each in influences]))
        scale = np.sqrt([each.clusters / (each.clusters - 1) for each in influences])
        covariance += sides[-1] @ sides[-1].T * np.outer(scale, scale)
    if len(sides) == 2:
        count = sides[0].shape[1]
        across = sides[0] @ sides[1].T * count / (count - 1)
        covariance += across + across.T
    return covariance


def _influence(sums: Doubles, sizes: Doubles) -> Influence:
    residuals = (sums - sizes * sums.sum() / sizes.sum()) / sizes.sum()
    return Influence(residuals, int(np.count_nonzero(sizes)))


def _wins_within_clusters(positive: Sample, negative: Sample) -> Doubles:
    """How many negatives of its own cluster each positive beats."""
    levels = np.unique(np.concatenate([positive.scores, negative.scores]))
    own, others = (
        each.clusters * len(levels) + np.searchsorted(levels, each.scores)
        for each in (positive, negative)
    )
    in_earlier_clusters = np.searchsorted(np.sort(negative.clusters), positive.clusters)
    return np.asarray(placements(own, others) * len(others) - in_earlier_clusters)
