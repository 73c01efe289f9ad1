import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from mammoview.stats.comparisons import delong, welch
from mammoview.stats.decisions import Confusion, calibration_curve
from mammoview.stats.roc import empirical_roc, fit_binormal, froc
from tests.helpers import read_csv

CASES = st.lists(st.tuples(st.booleans(), st.integers(0, 5)))


def arrays(cases):
    return (np.array(column) for column in zip((True, 4), (False, 2), *cases, strict=True))


def ratings(folder, reader, modality):
    rows = [
        row
        for row in read_csv(folder / "ratings.csv")
        if (row["reader"], row["modality"]) == (reader, modality)
    ]
    rows.sort(key=lambda row: row["case"])
    return np.array([row["truth"] == "1" for row in rows]), np.array(
        [float(row["rating"]) for row in rows]
    )


@given(CASES)
def test_curve_and_decisions_match_scikit_learn(cases):
    truth, scores = arrays(cases)
    false, true, _ = metrics.roc_curve(truth, scores, drop_intermediate=False)
    assert np.array(empirical_roc(truth, scores)) == pytest.approx(np.array([false, true]))
    measures = Confusion.at(truth, scores, 3).measures()
    for name in ("accuracy", "precision", "recall", "f1"):
        assert measures[name] == pytest.approx(
            getattr(metrics, f"{name}_score")(truth, scores >= 3)
        )
    at_sensitivity = Confusion.at_sensitivity(truth, scores, 0.75).measures()
    assert at_sensitivity["specificity"] == pytest.approx(1 - false[true >= 0.75].min())


def test_binormal_fits_match_mrmcaov(data):
    folder = data / "reader-studies" / "vandyke"
    for expected in json.loads((folder / "expected.json").read_text())["binormal_params"]["fits"]:
        fit = fit_binormal(*ratings(folder, expected["reader"], expected["modality"]))
        if expected["a"] == "Inf":
            assert fit is None
        else:
            assert (fit.a, fit.b) == pytest.approx((expected["a"], expected["b"]), abs=1e-3)


def test_a_binormal_fit_recovers_known_parameters():
    truth = np.arange(8000) % 2 == 0
    fit = fit_binormal(truth, np.exp(np.random.default_rng(0).normal(2 * truth, 1 + truth)))
    assert (fit.a, fit.b, fit.auc) == pytest.approx((1, 0.5, 0.8145), abs=0.04)


def test_delong_matches_proc(data):
    folder = data / "reader-studies" / "asah"
    for expected in json.loads((folder / "expected.json").read_text())["paired_delong"]["tests"]:
        (truth, first), (_, second) = (ratings(folder, "1", expected[name]) for name in "ab")
        test = delong(truth, first, second)
        assert (test.statistic, test.p) == pytest.approx((expected["z"], expected["p"]), abs=1e-9)
    assert delong(truth, first, first) is None


def test_welch_is_one_sided():
    # Equal variances of 1e-4 in two groups of two: t = 3 on 2 degrees of freedom.
    lower = np.array([0.7, 0.7 + 0.01 * np.sqrt(2)])
    assert welch(lower + 0.03, lower).p == pytest.approx(0.5 - 3 / (2 * np.sqrt(11)))
    assert welch(lower, lower + 0.03).p > 0.9
    assert welch(lower[:1], lower) is None


def test_froc_and_calibration_by_hand():
    false, found = froc(np.array([0.9, 0.4, 0]), np.array([0.6, 0.4]), images=2)
    assert (false.tolist(), (3 * found).tolist()) == ([0, 0, 0.5, 1], [0, 1, 1, 2])
    curve = calibration_curve(np.array([1, 0, 0, 1], bool), np.array([0.9, 0.1, 0.3, 0.5]), bins=2)
    assert curve == ([0.2, 0.7], [0, 1])
