"""An analysis in sentences, for the terminal, the window and the report alike."""

import math
from collections.abc import Iterator
from importlib.metadata import version

from mammoview.analysis.plan import DECISION_ENDPOINTS, Covariance, Method
from mammoview.analysis.results import Analysis, MethodUsed, Result
from mammoview.stats.inference import Estimate, FTest
from mammoview.stats.wording import figure, p_value


def with_interval(estimate: Estimate) -> str:
    if estimate.low is None or estimate.high is None:
        return f"{figure(estimate.value)} (no interval)"
    # A limit next to zero decides the test, so it gets another decimal.
    low, high = (figure(end, 3 + (0 < abs(end) < 5e-4)) for end in (estimate.low, estimate.high))
    return f"{figure(estimate.value)} ({low} to {high})"


def describe_test(test: FTest) -> str:
    if math.isinf(test.df2):
        return f"Chi-square({test.df1}) = {test.F * test.df1:.3f}, {_p(test.p)}"
    return f"F({test.df1}, {test.df2:.2f}) = {test.F:.3f}, {_p(test.p)}"


def title(analysis: Analysis) -> str:
    return analysis.plan.title + " (interim analysis)" * analysis.plan.interim


def headline(analysis: Analysis) -> str:
    result = analysis.primary
    if not result.differences:
        ((modality, mean),) = result.means.items()
        return f"{result.label} in {modality}: {with_interval(mean)}. There is nothing to compare."
    first = result.differences[0]
    outcome = (
        f"{result.label}: {figure(result.means[first.compared].value)} for {first.compared} "
        f"against {figure(result.means[first.reference].value)} for {first.reference}, "
        f"a difference of {with_interval(first.estimate)}"
    )
    sentences = [outcome + ("." if first.estimate.p is None else f", {_p(first.estimate.p)}.")]
    if len(result.means) > 2 and result.test and result.method.kind is Method.OR:
        sentences.append(f"That all {len(result.means)} are equal: {describe_test(result.test)}.")
    if found := analysis.non_inferiority:
        sentences.append(
            f"Non-inferiority at a margin of {found.margin:g} is "
            f"{'shown' if found.shown else 'not shown'} (one-sided {_p(found.p)})."
        )
    elif analysis.plan.margin:
        sentences.append("Non-inferiority cannot be tested.")
    return " ".join(sentences)


def cautions(analysis: Analysis) -> list[str]:
    return [*analysis.notes, *analysis.primary.notes]


def describe_design(analysis: Analysis) -> str:
    design, unit = analysis.design, analysis.plan.unit
    patients = f", from {design.clusters} patients" if design.clusters < design.cases else ""
    return (
        f"Readers: {len(design.readers)}. Modalities: {', '.join(design.modalities)}. "
        f"Cases{'' if unit == 'case' else f' (per {unit})'}: {design.cases}, of which "
        f"{design.positives} positive{patients}. Reads: {design.reads}, {design.layout}."
    )


def methods(analysis: Analysis) -> str:
    return " ".join(_methods(analysis))


def other_results(analysis: Analysis) -> Iterator[tuple[str, Result]]:
    """Each result but the primary one, with what kind it is."""
    for result in analysis.secondary.values():
        yield "Secondary endpoint", result
    for result in analysis.standalone:
        yield "Secondary, the AI alone against the readers", result
    if analysis.time_comparison:
        yield "Secondary, reading time", analysis.time_comparison


def _methods(analysis: Analysis) -> Iterator[str]:
    plan, primary = analysis.plan, analysis.primary
    yield f"{primary.label} per {plan.unit}, averaged over readers, was the primary endpoint."
    yield _method(primary.method)
    if analysis.design.clusters < analysis.design.cases:
        yield "All the cases of one patient were resampled together, as one cluster."
    yield "Areas are under empirical curves, with ties counted as a half."
    if analysis.marks:
        yield (
            "The wAFROC area is the weighted chance that a lesion's mark outranks the highest "
            "false mark of a negative case; a case's lesions share a weight of 1."
        )
    if {analysis.endpoint, *analysis.secondary}.intersection(DECISION_ENDPOINTS):
        yield (
            "Sensitivity, specificity and recall rate come from the readers' decisions."
            if plan.recall_threshold is None
            else f"A rating of {plan.recall_threshold:g} or more counted as a recall."
        )
    if analysis.data.ai_scores:
        yield "The AI alone was taken as fixed, and set against each reader on that reader's cases."
    yield "Intervals are at 95% and tests of a difference are two-sided."
    if plan.margin:
        yield f"Non-inferiority at a margin of {plan.margin:g} was tested one-sided at 2.5%."
    others = {result.method.name for _, result in other_results(analysis)}
    for name in sorted(others - {primary.method.name}):
        yield f"Some secondary results, marked so, used {name}."
    if others or len(primary.differences) > 1:
        yield "Secondary and pairwise comparisons are exploratory, with no adjustment."
    if analysis.design.missing:
        yield f"Missing reads ({len(analysis.design.missing)}) were not imputed."
    if plan.interim:
        yield "This is an interim analysis, with no adjustment for it."
    yield f"The software was MammoView {version('mammoview')}."


def _method(method: MethodUsed) -> str:
    if method.kind is not Method.OR:
        return (
            f"The method was {method.name} (Gallas et al. 2009). Each reader counts in proportion "
            "to the pairs of a positive and a negative case that they read. As in iMRMC, tests use "
            "the t distribution with the degrees of freedom of Obuchowski, Gallas and Hillis "
            "(2012) rounded down, and the normal distribution above 50."
        )
    sources = "Obuchowski and Rockette 1995; Hillis 2007"
    if method.covariance is Covariance.DELONG:
        sources += "; DeLong et al. 1988"
    scope = " The result holds for these readers only." * method.fixed_readers
    scope += " The result holds for these cases only." * method.fixed_cases
    return f"The method was {method.name} ({sources}). All readers count equally.{scope}"


def _p(p: float) -> str:
    shown = p_value(p)
    return f"p {shown}" if shown.startswith("<") else f"p = {shown}"
