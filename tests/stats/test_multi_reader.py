"""The fast forms beside their definitions."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mammoview.stats import pair_sums
from mammoview.stats.agreement import fleiss_kappa, krippendorff_alpha, pairwise_agreement
from mammoview.stats.merit import (
    Sample,
    area_merit,
    curve_merit,
    delong_covariance,
    jackknife_covariance,
    mean_merit,
)
from mammoview.stats.power import Hypothesis, Variances, cases_needed, power
from mammoview.stats.roc import partial_auc

CLUSTERS = 6
ITEMS = st.lists(st.tuples(st.integers(0, 4), st.integers(0, CLUSTERS - 1), st.integers(1, 3)))


def sample(items, weighted=False):
    scores, clusters, weights = np.transpose([(1, 0, 1), (3, 1, 2), *items])
    return Sample(scores.astype(float), clusters, weights.astype(float) if weighted else None)


def successes(positive, negative):
    return (1 + np.sign(positive[:, None] - negative)) / 2


@given(ITEMS, ITEMS, st.booleans())
def test_the_jackknife_leaves_out_whole_clusters(positives, negatives, weighted):
    positive, negative = sample(positives, weighted), sample(negatives)

    def without(cluster):
        kept, others = positive.clusters != cluster, negative.clusters != cluster
        shares = successes(positive.scores[kept], negative.scores[others]).mean(1)
        return np.average(shares, weights=positive.weights[kept] if weighted else None)

    merits = [area_merit(positive, negative, CLUSTERS)]
    if not weighted:
        merits.append(curve_merit(lambda *n: partial_auc(0, *n), positive, negative, CLUSTERS))
    for merit in merits:
        assert merit.value == pytest.approx(without(None))
        assert merit.left_out == pytest.approx(list(map(without, range(CLUSTERS))), abs=1e-9)


def test_a_share_has_the_binomial_variance():
    merit = mean_merit(Sample(np.array([1.0, 1, 1, 0]), np.arange(4)), 9)
    for covariance in (jackknife_covariance, delong_covariance):
        assert covariance([merit]).item() == pytest.approx(0.75 * 0.25 / 3)


def test_both_covariances_agree_on_many_clusters_of_mixed_truth():
    random, women = np.random.default_rng(0), np.arange(400)
    density = random.normal(size=400)
    positive, negative = (Sample(density + random.normal(n, 0.5, 400), women) for n in (1, 0))
    merit = area_merit(positive, negative, 400)
    apart = area_merit(positive, Sample(negative.scores, women + 400), 800)
    assert delong_covariance([merit]) == pytest.approx(jackknife_covariance([merit]), rel=0.02)
    assert delong_covariance([merit]) < delong_covariance([apart]) / 2


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 3), st.integers(0, 9))))
def test_joint_successes_need_no_list_of_pairs(cases):
    truth, first, second = map(np.array, zip((True, 1, 2), (False, 1, 5), *cases, strict=True))
    a, b = (successes(each[truth], each[~truth]) for each in (first, second))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pair_sums, "_MOST_PAIRS_LISTED", 0)
        assert pair_sums.joint_successes(truth, first, second) == pytest.approx((a * b).sum())


def test_agreement_by_hand():
    decisions = np.array([[1, 1, 0, 0, 1], [1, 0, 0, 0, np.nan]])
    assert pairwise_agreement(decisions) == 0.75
    assert fleiss_kappa(decisions) == pytest.approx(1 - 0.25 / (2 * 3 / 8 * 5 / 8))
    assert fleiss_kappa(np.ones((3, 4))) is krippendorff_alpha(np.ones((3, 4))) is None
    assert pairwise_agreement(decisions[:1]) is None


def test_alpha_follows_krippendorffs_definition():
    random = np.random.default_rng(0)
    ratings = (random.integers(0, 3, 12) + random.integers(0, 3, (4, 12))) ** 2.0
    ratings[random.random(ratings.shape) < 0.3] = np.nan
    units = [known for case in ratings.T if len(known := case[~np.isnan(case)]) > 1]
    values = np.concatenate(units)

    def disagreement(group):
        distances = (
            ((values >= min(pair)) & (values <= max(pair))).sum()
            - sum((values == each).sum() for each in pair) / 2
            for pair in itertools.permutations(group, 2)
        )
        return sum(each**2 for each in distances) / (len(group) - 1)

    alpha = 1 - sum(map(disagreement, units)) / disagreement(values)
    assert krippendorff_alpha(ratings) == pytest.approx(alpha)


def test_power_without_an_effect_is_the_significance_level():
    variances = Variances(0.0002, 0.001, 0.0001, 100)
    assert power(variances, Hypothesis(0), 6, 100) == pytest.approx(0.05)
    assert power(variances, Hypothesis(-0.05, margin=0.05), 6, 100) == pytest.approx(0.025)
    assert power(variances, Hypothesis(0.9), 50, 10**6) == pytest.approx(1)


def test_no_number_of_cases_makes_up_for_too_few_readers():
    variances = Variances(0.002, 0.001, 0.0001, 100)
    assert cases_needed(variances, Hypothesis(0.05), 4, 0.8) is None
    cases = cases_needed(variances, Hypothesis(0.05), 20, 0.8)
    fewer, enough = (power(variances, Hypothesis(0.05), 20, n) for n in (cases - 1, cases))
    assert fewer < 0.8 <= enough
