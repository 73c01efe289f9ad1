import json
import re
from dataclasses import replace

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from mammoview.analysis.assumptions import Assumptions
from mammoview.analysis.data import AnalysisError, Assignment, Lesion, Mark, Read, StudyData
from mammoview.analysis.design import Layout
from mammoview.analysis.plan import Covariance, Endpoint, Method, Plan
from mammoview.analysis.run import analyze
from mammoview.analysis.sizing import from_assumptions, from_pilot, size_study
from mammoview.analysis.summary import as_text
from mammoview.stats.power import Hypothesis
from tests.analysis.reference import simulate

TRUTH = (True, True, False, False)
# By reader and modality, the ratings of cases 0 to 3. From 3 up is a recall.
RATINGS = {
    ("A", "unaided"): (4, 2, 3, 1),
    ("A", "aided"): (4, 3, 2, 1),
    ("B", "unaided"): (5, 3, 1, 1),
    ("B", "aided"): (5, 2, 3, 2),
}
SMALL = StudyData(
    [
        Read(*cell, str(case), TRUTH[case], rating, None, rating >= 3, 10.0 * len(cell[1]) + case)
        for cell, ratings in RATINGS.items()
        for case, rating in enumerate(ratings)
    ]
)


def changed(data, **fields):
    return replace(data, reads=[replace(read, **fields) for read in data.reads])


def only(data, keep):
    return replace(data, reads=list(filter(keep, data.reads)))


def planned(data):
    return [Assignment(read.reader, read.modality, read.case) for read in data.reads]


def test_a_small_study_by_hand():
    analysis = analyze(SMALL)
    assert analysis.design.modalities == ["unaided", "aided"]
    assert [each.value for each in analysis.primary.readers["aided"].values()] == [1, 0.625]
    assert analysis.primary.differences[0].estimate.value == (1.625 - 1.75) / 2
    aided = {name: result.means["aided"].value for name, result in analysis.secondary.items()}
    assert aided == {"sensitivity": 0.75, "specificity": 0.75, "recall-rate": 0.5}
    assert [(each.reader, each.better, each.worse) for each in analysis.changes] == [
        ("A", 2, 0),
        ("B", 0, 2),
        (None, 2, 2),
    ]
    assert [each.median for each in analysis.reading_times] == [71.5, 51.5]
    assert analysis.time_comparison.differences[0].estimate.value == -20


def test_what_limits_a_result_is_labelled():
    plan = Plan(interim=True, enriched=True, sequential=True, notes=["Reader B was late."])
    analysis = analyze(SMALL, plan)
    for words in (
        "Reader study (interim analysis)",
        "Secondary endpoint: Sensitivity",
        "Secondary endpoint: Recall rate in an enriched set",
        "Sequential design",
        "Reader B was late.",
    ):
        assert words in as_text(analysis)
    assert analysis.time_comparison is None
    assert "nterim" not in as_text(analyze(SMALL))


def test_the_method_follows_the_design():
    def used(data, **options):
        analysis = analyze(data, Plan(**options))
        return analysis.design.layout, analysis.primary.method.kind

    crossed, split = simulate(1), simulate(1, readers=6, groups=2)
    breasts = simulate(1, readers=6, groups=2, breasts=2)
    assert used(crossed) == (Layout.CROSSED, Method.OR)
    assert used(split) == (Layout.SPLIT_PLOT, Method.U_STATISTICS)
    assert used(StudyData(crossed.reads[1:])) == (Layout.INCOMPLETE, Method.U_STATISTICS)
    assert used(split, fixed_readers=True) == used(breasts) == (Layout.SPLIT_PLOT, Method.OR)
    with pytest.raises(AnalysisError, match="woman's cases together"):
        used(breasts, method=Method.U_STATISTICS)


@pytest.mark.parametrize("groups", [1, 2])
@pytest.mark.parametrize("with_plan", [False, True])
def test_missing_reads_are_told_from_those_never_assigned(groups, with_plan):
    whole = simulate(2, readers=6, groups=groups)
    plan = planned(whole) if with_plan else None
    assert analyze(StudyData(whole.reads, plan)).design.missing == []
    analysis = analyze(StudyData(whole.reads[2:], plan))
    assert analysis.design.missing == planned(whole)[:2]
    assert "Missing reads: 2." in as_text(analysis)


def test_a_reader_who_never_started_or_read_one_modality_is_reported():
    whole = simulate(3, breasts=2)
    data = only(whole, lambda r: r.reader != "R0" and (r.reader, r.modality) != ("R1", "aided"))
    analysis = analyze(replace(data, planned=planned(whole)))
    assert len(analysis.design.missing) == 3 * 120
    assert "Reader R1 is left out" in as_text(analysis)


@pytest.mark.parametrize("covariance", [Covariance.JACKKNIFE, Covariance.DELONG])
def test_a_copy_of_each_case_in_its_cluster_adds_nothing(covariance):
    single, plan = simulate(4), Plan(covariance=covariance, recall_threshold=0.5)
    reads = [
        replace(read, case=read.case + side, cluster=read.case)
        for read in single.reads
        for side in "LR"
    ]
    once, twice = analyze(single, plan), analyze(StudyData(reads), plan)
    assert twice.test.p == pytest.approx(once.test.p)
    for endpoint, result in once.secondary.items():
        assert twice.secondary[endpoint].test.p == pytest.approx(result.test.p)


def test_the_recall_rate_of_a_split_plot_is_the_share_recalled():
    data = simulate(5, readers=6, groups=2)
    result = analyze(data, Plan(endpoint="recall-rate", recall_threshold=1)).primary
    recalls = [read.rating >= 1 for read in data.reads if read.modality == "aided"]
    assert result.method.kind is Method.U_STATISTICS
    assert result.means["aided"].value == pytest.approx(sum(recalls) / len(recalls))
    everyone_positive = changed(data, truth=True)
    same = analyze(everyone_positive, Plan(endpoint="sensitivity", recall_threshold=1)).primary
    assert same.test.p == pytest.approx(result.test.p)


def test_non_inferiority_knows_which_way_is_worse():
    def shown(**options):
        return analyze(better, Plan(margin=0.02, **options)).non_inferiority.shown

    better = simulate(6, readers=8, cases=200, gain=1.0)
    assert shown()
    assert not shown(reference="aided")
    assert not shown(endpoint="recall-rate", recall_threshold=1)
    assert shown(endpoint="recall-rate", recall_threshold=1, reference="aided")


def test_the_wafroc_area_by_hand():
    lesions = [Lesion("0", "mass", 3), Lesion("0", "calcifications"), Lesion("1", "mass")]
    places = [("0", 1, "mass"), ("0", 5, "mass"), ("1", 2, "mass"), ("1", 9, None), ("2", 2, None)]
    data = replace(SMALL, lesions=lesions, marks=[Mark("A", "aided", *each) for each in places])
    # Against a false mark of 2 and no mark, the three lesions win 1, 0.25 and 0.75.
    area = (0.75 * 1 + 0.25 * 0.25 + 0.75) / 2
    assert analyze(data).primary.readers["aided"]["A"].value == pytest.approx(area)
    unplaced = replace(data, lesions=lesions[:2])
    assert "Case 1 is positive but has no lesion" in as_text(
        analyze(unplaced, Plan(endpoint="auc"))
    )
    with pytest.raises(AnalysisError, match="no lesion"):
        analyze(unplaced)


def test_the_ai_alone_meets_each_modality_on_the_cases_that_it_scored():
    data = simulate(7, readers=6, groups=2)
    scores = {read.case: float(read.truth) for read in data.reads if read.case != "0-0"}
    analysis = analyze(replace(data, ai_scores=scores))
    without = analyze(only(data, lambda read: read.case in scores)).primary
    for result, mean in zip(analysis.standalone, without.means.values(), strict=True):
        assert result.differences[0].estimate.value == pytest.approx(1 - mean.value)
    assert any("without an AI score" in note for note in analysis.notes)


def test_one_reader_or_one_modality_is_said():
    alone = analyze(only(simulate(8), lambda read: read.reader == "R0"))
    assert alone.primary.method.fixed_readers
    assert json.loads(alone.to_json())["test"]["df2"] is None
    single = analyze(only(simulate(8), lambda read: read.modality == "aided"))
    assert json.loads(single.to_json())["test"] == dict.fromkeys(("F", "df1", "df2", "p"))
    assert "nothing to compare" in as_text(single)


def test_constant_ratings_have_no_test():
    analysis = analyze(changed(SMALL, rating=3), Plan(margin=0.05))
    assert (analysis.test, analysis.primary.means["aided"].value) == (None, 0.5)
    assert "does not vary" in as_text(analysis)
    assert "cannot be tested" in as_text(analysis)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (StudyData([]), {}, "no ratings"),
        (changed(SMALL, truth=False), {}, "two positive and two negative"),
        (changed(SMALL, cluster="one woman"), {}, "different patients"),
        (changed(SMALL, rating=float("nan")), {}, "not a number"),
        (changed(SMALL, seconds=-1), {}, "impossible time"),
        (changed(SMALL, recall=None), {"endpoint": "sensitivity"}, "recall column"),
        (StudyData([*SMALL.reads, SMALL.reads[0]]), {}, "read twice"),
        (StudyData([*SMALL.reads, Read("C", "aided", "0", False, 1)]), {}, "another truth"),
        (StudyData([Read(str(n), str(n), "0", True, 1) for n in range(99)]), {}, "too many"),
        (SMALL, {"reference": "film"}, "There are: aided, unaided"),
        (SMALL, {"endpoint": "wafroc"}, "needs marks"),
        (SMALL, {"endpoint": "accuracy"}, "not one of"),
        (SMALL, {"margin": 5}, "between 0 and 1"),
        (
            StudyData([replace(r, modality=r.modality[0]) for r in SMALL.reads]),
            {"margin": 0.05},
            "needs a reference",
        ),
    ],
)
def test_what_cannot_be_analysed_is_explained(data, options, message):
    with pytest.raises(AnalysisError, match=message):
        analyze(data, Plan(**options))


CELLS = [(reader, modality, case) for reader in "ABC" for modality in "xy" for case in range(7)]
SOME = st.lists(st.sampled_from([None, 0, 1, 2]), min_size=len(CELLS), max_size=len(CELLS))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", list(Method))
@given(
    SOME, st.sampled_from(Endpoint), st.sampled_from(Covariance), st.integers(0, 7), st.booleans()
)
@example([1] * len(CELLS), Endpoint.AUC, Covariance.UNBIASED, 3, False)
def test_no_nan_is_ever_shown(method, ratings, endpoint, covariance, positives, clustered):
    reads = [
        Read(*cell, str(case), case < positives, rating, str(case // 2) * clustered, seconds=rating)
        for (*cell, case), rating in zip(CELLS, ratings, strict=True)
    ]
    plan = Plan(
        endpoint=endpoint, method=method, covariance=covariance, recall_threshold=1, binormal=True
    )
    try:
        analysis = analyze(StudyData(reads, ai_scores={"0": 1, "1": 0, "5": 0, "6": 1}), plan)
    except AnalysisError:
        return
    assert not re.search(r"\b(nan|inf|infinity)\b", as_text(analysis) + analysis.to_json(), re.I)


def test_sizing_from_assumptions_and_its_refusals():
    basis = from_assumptions(Assumptions(error_variance=0.002, r2_less_r3=0, positive_share=0.25))
    # Fixed readers: the variance is 2 * 0.001 * (100 / cases) / 4, and 2.8016 errors are needed.
    (size,) = size_study(basis, Hypothesis(0.05, fixed_readers=True), [4]).sizes
    assert (size.cases, size.positives) == (157, 39)
    for hypothesis, readers in (
        (Hypothesis(0), 4),
        (Hypothesis(0.05), 1),
        (Hypothesis(-0.1, 0.05), 4),
    ):
        with pytest.raises(AnalysisError):
            size_study(basis, hypothesis, [readers])
    with pytest.raises(AnalysisError, match="every case"):
        from_pilot(simulate(9, readers=6, groups=2))
