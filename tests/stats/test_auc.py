import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from mammoview.stats.auc import auc, interval_by_patient


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5))))
def test_auc_matches_scikit_learn(cases):
    truth, scores = (np.array(column) for column in zip((True, 2), (False, 2), *cases, strict=True))
    assert auc(truth, scores) == pytest.approx(roc_auc_score(truth, scores))


def test_copies_of_a_patients_images_do_not_narrow_the_interval():
    truth = np.arange(60) % 2 == 0
    scores = np.random.default_rng(0).normal(truth.astype(float))

    def interval(copies):
        patient = np.repeat(np.arange(60), copies)
        return interval_by_patient(lambda i: auc(truth[patient][i], scores[patient][i]), patient)

    assert interval(4) == pytest.approx(interval(1))
    assert interval(1)[0] < auc(truth, scores) < interval(1)[1]
