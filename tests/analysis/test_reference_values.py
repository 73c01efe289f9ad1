"""Whole analyses beside what MRMCaov, RJafroc, iMRMC, pROC and Google's code give."""

import math
from dataclasses import replace

import numpy as np
import pytest

from mammoview.analysis.files import read_ratings
from mammoview.analysis.grid import Grid
from mammoview.analysis.measures import measure_of
from mammoview.analysis.plan import Endpoint, Method, Plan
from mammoview.analysis.run import analyze
from mammoview.analysis.sizing import from_pilot, size_study
from mammoview.stats.merit import delong_covariance, jackknife_covariance
from mammoview.stats.pair_sums import PairSums
from mammoview.stats.power import Hypothesis
from mammoview.stats.u_statistics import Moments, Variance
from tests.analysis.reference import expected, ratings
from tests.helpers import read_csv

MRMCAOV = {
    "auc_rrrc_jackknife": {},
    "auc_rrrc_delong": {"covariance": "delong"},
    "auc_rrrc_unbiased": {"covariance": "unbiased"},
    "auc_frrc_jackknife": {"fixed_readers": True},
    "auc_frrc_delong": {"fixed_readers": True, "covariance": "delong"},
    "auc_rrfc": {"fixed_cases": True},
    "sensitivity_rrrc_jackknife": {"endpoint": "sensitivity", "recall_threshold": 3},
    "specificity_rrrc_jackknife": {"endpoint": "specificity", "recall_threshold": 3},
    "sens_at_spec80_rrrc_jackknife": {"endpoint": "sensitivity-at-specificity"},
    "partial_auc_spec80to100_rrrc_jackknife": {"endpoint": "partial-auc"},
}
PILOTS = ("vandyke", "franken")
FROC = ("froc-svahn-dbt-vs-dm", "froc-thompson", "froc-zanca-mammo")
VIPER = ("screeningLowP", "screeningMedP", "screeningHighP", "challengeMedP", "challengeHighP")


def close(value, tolerance=1e-6):
    return pytest.approx(value, rel=tolerance, abs=1e-12)


def check(estimate, row, sign=1, names=("Estimate", "StdErr", "CI_Lower", "CI_Upper")):
    """The other tools subtract the later modality from the earlier, which `sign` undoes."""
    low, high = sorted((sign * estimate.low, sign * estimate.high))
    found = [sign * estimate.value, estimate.standard_error, low, high]
    assert found == close([row[name] for name in names])


def check_mrmcaov(result, block):
    test, (row,) = result.test, block["test_equality"]
    if "X2" in row:
        assert (test.F * test.df1, test.df1, test.df2) == close((row["X2"], row["df"], math.inf))
    else:
        assert (test.F, test.df1, test.df2) == close((row["F"], row["df1"], row["df2"]))
    assert test.p == close(row["p-value"])
    for row in block["per_reader"]:
        value = result.readers[row["modality"]][row["reader"]].value
        assert value == close(next(iter(row.values())))
    for row in block["modality_means"]:
        check(result.means[row["modality"]], row)
        assert result.means[row["modality"]].df == close(row.get("df", math.inf))
    for difference, row in zip(result.differences, block["differences"], strict=True):
        assert row["Comparison"] == f"{difference.reference} - {difference.compared}"
        check(difference.estimate, row, -1)
        assert difference.estimate.p == close(row["p-value"])
    for row in block.get("reader_differences", ()):
        check(result.differences[0].readers[row["Reader"]], row, -1)
        assert result.differences[0].readers[row["Reader"]].p == close(row["p-value"])
    for row in block.get("reader_means", ()):
        check(
            result.readers[row["modality"]][row["reader"]], row | {"Estimate": row["empirical_auc"]}
        )
    for row in block.get("variance_components", ())[2:]:
        assert getattr(result.components, row["row"].lower()) == close(row["Estimate"])


@pytest.mark.parametrize(
    ("study", "block"),
    [(study, block) for study in PILOTS for block in MRMCAOV]
    + [(study, "auc_rrrc_jackknife") for study in ("kundel", "large-sim")]
    + [("kundel", "auc_rrrc_unbiased")],
)
def test_obuchowski_rockette_matches_mrmcaov(data, study, block):
    analysis = analyze(ratings(data, study), Plan(**MRMCAOV[block]))
    check_mrmcaov(analysis.primary, expected(data, study)[block])


@pytest.mark.parametrize("study", PILOTS)
def test_covariance_matrices_match_mrmcaov(data, study):
    grid = Grid.of(ratings(data, study), Plan())
    measure = measure_of(Endpoint.AUC, grid, None, Plan())
    merits = [measure.merit(*cell) for cell in np.ndindex(grid.ratings.shape[:2])]
    for name, found in {
        "jackknife": jackknife_covariance(merits),
        "delong": delong_covariance(merits),
        "unbiased": PairSums.of(grid.truth, grid.ratings).covariance(),
    }.items():
        matrix = expected(data, study)[f"auc_rrrc_{name}"]["cov_matrix"]
        assert found.ravel() == close(np.ravel(matrix))


@pytest.mark.parametrize(("column", "within"), [("case2", "readers"), ("case3", "modalities")])
def test_nested_cases_match_mrmcaov(data, column, within):
    rows = read_csv(data / "reader-studies" / "vandyke" / "ratings.csv")
    study = ratings(data, "vandyke")
    reads = [replace(read, case=row[column]) for read, row in zip(study.reads, rows, strict=True)]
    result = analyze(replace(study, reads=reads), Plan(method=Method.OR)).primary
    check_mrmcaov(result, expected(data, "vandyke")[f"auc_cases_nested_in_{within}"])


def check_rjafroc(result, block):
    names = ("Estimate", "StdErr", "CILower", "CIUpper")
    first, second = block["FTests"]
    if "Chisq" in first:
        assert result.test.F * result.test.df1 == close(first["Chisq"])
    else:
        assert (result.test.F, result.test.df2) == close((first["FStat"], second["DF"]))
    assert (result.test.df1, result.test.p) == close((first["DF"], first["p"]))
    for difference, row in zip(result.differences, block["ciDiffTrt"], strict=True):
        check(difference.estimate, row, -1, names)
    for mean, row in zip(result.means.values(), block["ciAvgRdrEachTrt"], strict=True):
        check(mean, row, 1, names)
    by_name = {
        f"rdr{reader}::trt{each.reference}-trt{each.compared}": estimate
        for each in result.differences
        for reader, estimate in each.readers.items()
    }
    for row in block.get("ciDiffTrtEachRdr", ()):
        check(by_name[row["row"]], row, -1, names)


@pytest.mark.parametrize("study", PILOTS)
@pytest.mark.parametrize("block", ["rjafroc_or_jackknife", "rjafroc_dbm_jackknife"])
def test_the_auc_matches_rjafroc(data, study, block):
    check_rjafroc(analyze(ratings(data, study)).primary, expected(data, study)[block]["RRRC"])


@pytest.mark.parametrize("study", FROC)
@pytest.mark.parametrize("name", ["marks.csv", "jafroc.xlsx"])
def test_marks_match_rjafroc(data, study, name):
    blocks, marks = expected(data, study), ratings(data, study, name)
    analysis = analyze(marks)
    highest = analysis.secondary[Endpoint.AUC]
    check_rjafroc(analysis.primary, blocks["wafroc_or_rrrc_jackknife"]["RRRC"])
    check_rjafroc(highest, blocks["hrauc_or_rrrc_jackknife"]["RRRC"])
    fixed = analyze(marks, Plan(fixed_readers=True))
    check_rjafroc(fixed.primary, blocks["wafroc_or_frrc_jackknife"])
    for figure, result in (("wAFROC", analysis.primary), ("HrAuc", highest)):
        for row in blocks["fom"][figure]:
            assert result.readers[row["modality"]][row["reader"]].value == close(row["fom"])


def check_imrmc(study, block, **options):
    for rows, method in (("Ustat", Method.U_STATISTICS), ("MLEstat", Method.U_STATISTICS_MLE)):
        result = analyze(study, Plan(method=method, **options)).primary
        *singles, pair = block[rows]
        found = [(result.means[row["modalityA"]], row, "AUCA", 1) for row in singles]
        for estimate, row, name, sign in [
            *found,
            (result.differences[0].estimate, pair, "AUCAminusAUCB", -1),
        ]:
            if row[f"var{name}"] < 0:
                assert (estimate.low, estimate.p, result.test) == (None, None, None)
                assert "zero or less" in result.notes[0]
                continue
            row = row | {"error": math.sqrt(row[f"var{name}"])}
            check(estimate, row, sign, (name, "error", "botCIBDG", "topCIBDG"))
        if result.test:
            assert (result.test.df2, result.test.p) == close((pair["dfBDG"], pair["pValueBDG"]))
    for row in block["per_reader"]:
        if row["modalityB"] == "NO_MOD":
            estimate, name, sign = result.readers[row["modalityA"]].get(row["readerID"]), "AUCA", 1
        else:
            estimate = result.differences[0].readers.get(row["readerID"])
            name, sign = "AUCAminusAUCB", -1
        if row[f"var{name}"] == "NA":
            assert estimate is None
        else:
            found = sign * estimate.value, (estimate.standard_error or 0) ** 2
            wanted = row[name], max(row[f"var{name}"], 0)
            assert found == pytest.approx(wanted, abs=1e-8)  # stored to eight decimals


@pytest.mark.parametrize(
    ("study", "name", "block"),
    [(study, "ratings.csv", "imrmc") for study in PILOTS]
    + [
        (f"imrmc-sim-{design}", *source)
        for design in ("crossed", "incomplete")
        for source in (("ratings.csv", "imrmc"), ("ratings.imrmc", "imrmc_java_stored"))
    ],
)
def test_u_statistics_match_imrmc(data, study, name, block):
    check_imrmc(ratings(data, study, name), expected(data, study)[block])


@pytest.mark.parametrize("study", [*PILOTS, "imrmc-sim-crossed", "imrmc-sim-incomplete"])
def test_moments_match_imrmc(data, study):
    grid, block = Grid.of(ratings(data, study), Plan()), expected(data, study)["imrmc"]
    sums = PairSums.of(grid.truth, grid.ratings)
    moments = [Moments.of(sums, *pair) for pair in ((0, 0), (1, 1), (0, 1))]
    for name, field in (("comp", "unbiased"), ("coeff", "coefficients")):
        for found, row in zip(moments, block["BDG_moments_Ustat"][name], strict=True):
            assert getattr(found, field) == close([row[f"M{n}"] for n in range(1, 9)])
    for own, row in zip(moments[:2], block["Ustat"][:2], strict=True):
        assert Variance.of_mean(own, biased=False).df == close(row["dfBDG"])


@pytest.mark.parametrize("name", VIPER)
def test_the_split_plots_of_viper_match(data, name):
    study = read_ratings(data / "reader-studies" / "viper" / "ratings.csv", where={"study": name})
    blocks = expected(data, "viper")[name]
    assert analyze(study).primary.method.kind is Method.U_STATISTICS
    check_imrmc(study, blocks["auc"])
    for endpoint in ("sensitivity", "specificity"):
        check_imrmc(study, blocks[f"{endpoint}_stored"], endpoint=endpoint)
    if "auc_or_jackknife" in blocks:
        check_mrmcaov(analyze(study, Plan(method=Method.OR)).primary, blocks["auc_or_jackknife"])


def test_one_reader_gets_delongs_test(data):
    blocks, study = expected(data, "asah"), ratings(data, "asah")
    for row in blocks["paired_delong"]["tests"]:
        reads = [read for read in study.reads if read.modality in (row["a"], row["b"])]
        plan = Plan(covariance="delong", reference=row["b"])
        result = analyze(replace(study, reads=reads), plan).primary
        found = result.differences[0].estimate
        assert (found.value / found.standard_error, found.p, found.low, found.high) == close(
            (row["z"], row["p"], row["ci_lower"], row["ci_upper"])
        )
    partial = analyze(study, Plan(endpoint="partial-auc")).primary
    for marker, mean in analyze(study, Plan(covariance="delong")).primary.means.items():
        row = blocks["auc"][marker]
        assert (mean.value, mean.low, mean.high) == close((row["auc"], *row["ci95"]))
        assert partial.means[marker].value == close(row["pauc_spec80to100"])


def test_the_standalone_ai_matches_rjafroc(data):
    blocks = expected(data, "hupse-cad-vs-readers")
    study = ratings(data, "hupse-cad-vs-readers", ai_reader="CAD")
    for name, fixed in (("auc_1t_rrfc", True), ("auc_1t_rrrc", False)):
        row, result = blocks[name], analyze(study, Plan(fixed_cases=fixed)).primary
        found, (readers, ai) = result.differences[0].estimate, result.means.values()
        assert (ai.value, readers.value) == close((row["fomCAD"], row["avgRadFom"]))
        assert [each.value for each in result.readers["Readers (1)"].values()] == close(
            row["fomRAD"]
        )
        assert (-found.high, -found.low, found.df, found.p) == close(
            (*row["CIAvgDiffFom"], row["df"], row["pval"])
        )
    for mean, row in zip((ai, readers), blocks["auc_2t_rrrc"]["ciAvgRdrEachTrt"], strict=True):
        check(mean, row, 1, ("Estimate", "StdErr", "CILower", "CIUpper"))


@pytest.mark.parametrize("name", [*PILOTS, "hupse-cad-vs-readers"])
def test_non_inferiority_matches_googles_code(data, name):
    study = ratings(data, name) if name in PILOTS else ratings(data, name, ai_reader="CAD")
    analysis = analyze(study, Plan(reference="1", margin=0.05))
    row, found = expected(data, name)["noninferiority"]["margin_0.05"], analysis.non_inferiority
    difference = analysis.primary.differences[0].estimate
    assert (found.t, found.p, difference.value, difference.df) == close(
        (row["t"], row["p"], row["effect"], row["df"]), 1e-4
    )
    assert found.shown == (row["ci"][0] > -0.05)


@pytest.mark.parametrize("study", PILOTS)
def test_binormal_fits_match_both_tools(data, study):
    analysis, blocks = analyze(ratings(data, study), Plan(binormal=True)), expected(data, study)
    fits = {(fit.modality, fit.reader): fit for fit in analysis.binormal}
    for row in blocks["binormal_params"]["fits"] + blocks["binormal_params_rjafroc"]["fits"]:
        fit = fits[str(row["modality"]), str(row["reader"])]
        if row.get("a", "NA") in ("Inf", "NA"):
            assert fit.auc is None
        else:
            found = fit.a, fit.b, fit.auc
            assert found == pytest.approx((row["a"], row["b"], row.get("AUC", fit.auc)), abs=1e-3)


@pytest.mark.parametrize("study", PILOTS)
def test_power_and_sample_size_match_rjafroc(data, study):
    basis, blocks = from_pilot(ratings(data, study)), expected(data, study)
    for row in blocks["power_rrrc"]["grid"] + blocks["power_stored"]["cases"]:
        option = row.get("option")
        hypothesis = Hypothesis(row["effect"], None, 0.05, option == "FRRC", option == "RRFC")
        (size,) = size_study(basis, hypothesis, [row["J"]], cases=row["K"]).sizes
        assert size.power == close(row.get("power") or row["powerRRRC"])
    for row in blocks["sample_size_rrrc"]["grid"]:
        (size,) = size_study(basis, Hypothesis(0.05), [row["J"]]).sizes
        assert (size.cases, size.power) == close((row["KRRRC"], row["powerRRRC"]))
