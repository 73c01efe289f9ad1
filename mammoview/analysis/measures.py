"""Each endpoint in the forms that the two methods take."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from mammoview.analysis.data import AnalysisError
from mammoview.analysis.grid import Grid
from mammoview.analysis.marks import MarkGrid
from mammoview.analysis.plan import CURVE_ENDPOINTS, Endpoint, Plan
from mammoview.arrays import Doubles, Mask
from mammoview.stats.merit import Merit, Sample, area_merit, curve_merit, mean_merit
from mammoview.stats.roc import partial_auc, sensitivity_at
from mammoview.stats.u_statistics import share_as_auc

_BOTH_KINDS = "two positive and two negative cases"


@dataclass(frozen=True)
class Measure:
    label: str
    needs: str
    """What a reader must have read, in words."""
    read: Mask
    merit: Callable[[int, int], Merit | None]
    """Of a modality and a reader."""
    as_auc: Callable[[], tuple[Mask, Doubles]] | None = None
    """Truth and ratings whose AUC is the figure, where there are such."""
    highest: float = 1.0


def measure_of(endpoint: Endpoint, grid: Grid, marks: MarkGrid | None, plan: Plan) -> Measure:
    count, samples = grid.cluster_count, partial(rating_samples, grid)
    if endpoint is Endpoint.AUC:
        return Measure(
            endpoint.label,
            _BOTH_KINDS,
            grid.read,
            lambda *cell: area_merit(*samples(*cell), count),
            lambda: (grid.truth, grid.ratings),
        )
    if endpoint is Endpoint.WAFROC:
        if marks is None:
            raise AnalysisError("The wAFROC area needs marks, and the lesions of each case.")
        return Measure(
            endpoint.label,
            _BOTH_KINDS,
            grid.read,
            lambda *cell: area_merit(*marks.samples(*cell), count),
        )
    if endpoint in CURVE_ENDPOINTS:
        figure, label = {
            Endpoint.PARTIAL_AUC: (partial_auc, "Partial AUC above specificity"),
            Endpoint.SENSITIVITY_AT_SPECIFICITY: (sensitivity_at, "Sensitivity at specificity"),
        }[endpoint]
        return Measure(
            f"{label} {plan.specificity:g}",
            _BOTH_KINDS,
            grid.read,
            lambda *cell: curve_merit(partial(figure, plan.specificity), *samples(*cell), count),
        )
    if np.isnan(grid.recalls).all():
        raise AnalysisError(
            f"{endpoint.label} needs each read's decision. Add a recall column, or give the "
            "rating from which a case counts as recalled."
        )
    counted, outcomes, needs = {
        Endpoint.SENSITIVITY: (grid.truth, grid.recalls, "two positive cases"),
        Endpoint.SPECIFICITY: (~grid.truth, 1 - grid.recalls, "two negative cases"),
        Endpoint.RECALL_RATE: (np.ones_like(grid.truth), grid.recalls, "two cases"),
    }[endpoint]
    merit = partial(_mean, grid, np.where(counted, outcomes, np.nan))
    as_auc = partial(share_as_auc, counted, outcomes)
    return Measure(endpoint.label, needs, ~np.isnan(outcomes), merit, as_auc)


def reading_time(grid: Grid) -> Measure:
    timed = ~np.isnan(grid.seconds)
    return Measure(
        "Mean seconds", "two timed cases", timed, partial(_mean, grid, grid.seconds), highest=np.inf
    )


def rating_samples(grid: Grid, modality: int, reader: int) -> tuple[Sample, Sample]:
    """The positive and the negative cases of one reader in one modality."""
    ratings = grid.ratings[modality, reader]
    return _known(grid, ratings, grid.truth), _known(grid, ratings, ~grid.truth)


def _mean(grid: Grid, values: Doubles, modality: int, reader: int) -> Merit | None:
    return mean_merit(_known(grid, values[modality, reader]), grid.cluster_count)


def _known(grid: Grid, values: Doubles, among: Mask | bool = True) -> Sample:
    known = among & ~np.isnan(values)
    return Sample(values[known], grid.clusters[known])
