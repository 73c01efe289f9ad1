from pathlib import Path

import numpy as np
import pytest

from mammoview.exams.geometry import mirroring, scaling
from mammoview.exams.model import Image
from mammoview.scoring.card import MarkingRule
from mammoview.training.cases import Case, Lesion
from mammoview.training.figures import hit_rates
from mammoview.training.localisation import Marks, fit_marking, near_lesions
from mammoview.training.predictions import Predictions, Sample


def test_nearness_is_measured_in_millimetres():
    case = Case(None, "", "", True, (Lesion((100, 100, 20, 20), "mass", True),), False)
    to_mm = scaling(0.2, 0.4) @ mirroring(500)
    points = [(110, 110), (159, 110), (161, 110), (110, 139), (110, 141), (150, 135)]
    assert near_lesions(np.array(points), case, to_mm)[:, 0].tolist() == [
        True,
        True,
        False,
        True,
        False,
        False,
    ]


def simulated(images, candidates, odds_at_zero):
    random = np.random.default_rng(0)
    strengths = random.uniform(0, 20, (images, candidates))
    hits = random.logistic(size=strengths.shape) < 0.4 * strengths + odds_at_zero
    return [Marks(each, found[:, None], True) for each, found in zip(strengths, hits, strict=True)]


def test_marks_start_where_they_are_true_one_time_in_five():
    rule = fit_marking(simulated(1000, 3, -4))
    assert (rule.slope, rule.least_strength) == pytest.approx((0.4, 6.53), rel=0.1)
    assert rule.score(rule.least_strength) == pytest.approx(0.2, abs=1e-3)


def test_there_is_at_most_one_false_mark_an_image():
    images = simulated(50, 60, -4)
    unjudged = Marks(np.full(99, 19.0), np.zeros((99, 0), bool), False)
    least = fit_marking([*images, unjudged]).least_strength
    assert sum((image.false_scores >= least).sum() for image in images) == 50


def test_nothing_is_marked_without_evidence_that_marks_mean_something():
    assert fit_marking([]) is None
    assert fit_marking([Marks(np.array([9.0, 1]), np.array([[False], [True]]), True)] * 9) is None


def test_a_candidate_too_weak_to_show_is_not_a_finding():
    lesions = (Lesion((0, 0, 1, 1), "mass", True),)
    sample = Sample(
        [Case(Image(Path()), name, name, True, lesions, False) for name in "ab"], "", "test"
    )
    marks = [Marks(np.array([strength]), np.array([[True]]), True) for strength in (1, 9)]
    rule = MarkingRule(least_strength=5, slope=1, intercept=0)
    rates = hit_rates(sample, Predictions(np.empty(0), marks=marks), rule)
    assert {rate.of: rate.share for rate in rates} == {
        "strongest candidate": 1,
        "strongest finding": 0.5,
    }
