"""With no true effect about 5% of tests reject."""

from dataclasses import replace

import numpy as np
import pytest

from mammoview.analysis.comparing import compare
from mammoview.analysis.grid import Grid
from mammoview.analysis.measures import measure_of
from mammoview.analysis.plan import Endpoint, Method, Plan
from tests.analysis.reference import simulate, simulated_scores

TRIALS = 500


def rejection_rate(method, *, ignore_clusters=False, **design):
    grid, plan = Grid.of(simulate(0, **design), Plan()), Plan()
    if ignore_clusters:
        grid = replace(grid, clusters=np.arange(len(grid.cases)))
    rejected = 0
    for seed in range(TRIALS):
        scores = simulated_scores(seed, **design)[1].reshape(grid.ratings.shape)
        trial = replace(grid, ratings=np.where(grid.read, scores, np.nan))
        result = compare(measure_of(Endpoint.AUC, trial, None, plan), trial, plan)
        assert result.method.kind is method
        rejected += bool(result.test and result.test.p < 0.05)
    return rejected / TRIALS


@pytest.mark.parametrize(
    ("method", "design"),
    [
        (Method.OR, {}),
        (Method.U_STATISTICS, {"readers": 6, "cases": 80, "groups": 2}),
        (Method.OR, {"breasts": 2, "likeness": 0.9}),
        (Method.OR, {"readers": 6, "cases": 80, "groups": 2, "breasts": 2, "likeness": 0.9}),
    ],
    ids=["crossed", "split-plot", "two breasts", "two breasts in a split-plot"],
)
def test_about_one_test_in_twenty_rejects(method, design):
    assert 0.025 <= rejection_rate(method, **design) <= 0.075


def test_taking_breasts_as_independent_rejects_too_often():
    assert rejection_rate(Method.OR, ignore_clusters=True, breasts=2, likeness=0.9) > 0.09
