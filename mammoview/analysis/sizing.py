"""How many readers and cases a study needs, from a pilot or from assumptions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from mammoview.analysis.assumptions import READER_COUNTS, Assumptions, require_between
from mammoview.analysis.data import AnalysisError, StudyData
from mammoview.analysis.design import Layout
from mammoview.analysis.plan import Method, Plan
from mammoview.analysis.run import analyze
from mammoview.stats.inference import NO_VARIANCE
from mammoview.stats.power import Hypothesis, Variances, auc_variance, cases_needed, power

_NOMINAL_CASES = 100


@dataclass(frozen=True)
class Basis:
    """Where a calculation's variances come from."""

    description: str
    variances: Variances
    positive_share: float


@dataclass(frozen=True)
class Size:
    """The figures are None where so few readers cannot reach the wanted power."""

    readers: int
    cases: int | None
    positives: int | None
    power: float | None


@dataclass(frozen=True)
class Sizing:
    basis: Basis
    hypothesis: Hypothesis
    wanted_power: float | None
    """None where the number of cases was given."""
    sizes: list[Size]


def from_pilot(data: StudyData, plan: Plan | None = None) -> Basis:
    analysis = analyze(replace(data, ai_scores={}), replace(plan or Plan(), method=Method.OR))
    design, result = analysis.design, analysis.primary
    if design.layout is not Layout.CROSSED or min(len(design.readers), len(design.modalities)) < 2:
        raise AnalysisError(
            "A pilot needs two or more readers who each read every case in two or more modalities."
        )
    assert result.components
    variances = Variances.of_pilot(result.components, design.cases)
    if variances.own <= NO_VARIANCE:
        raise AnalysisError("The pilot's modalities do not differ, so it gives no variances.")
    description = (
        f"{result.label} in a pilot with {len(design.readers)} readers and {design.cases} cases."
    )
    if variances.interaction == 0:
        description += (
            " Its modality-by-reader variance is estimated below zero and taken as zero, so these "
            "sizes are optimistic."
        )
    return Basis(description, variances, design.positives / design.cases)


def from_assumptions(assumed: Assumptions) -> Basis:
    positives = _NOMINAL_CASES * assumed.positive_share
    error = assumed.error_variance or auc_variance(
        assumed.auc, positives, _NOMINAL_CASES - positives
    )
    source = f"error variance {error:.3g} in {_NOMINAL_CASES} cases"
    if not assumed.error_variance:
        source = f"AUC {assumed.auc:g} ({source})"
    return Basis(
        f"Assumed: {source}, modality-by-reader variance {assumed.interaction:g}, "
        f"r1 {assumed.r1:g}, r2 - r3 {assumed.r2_less_r3:g}.",
        Variances(
            assumed.interaction,
            error * (1 - assumed.r1),
            error * assumed.r2_less_r3,
            _NOMINAL_CASES,
        ),
        assumed.positive_share,
    )


def size_study(
    basis: Basis,
    hypothesis: Hypothesis,
    readers: Sequence[int] = READER_COUNTS,
    wanted_power: float = 0.8,
    cases: int | None = None,
) -> Sizing:
    """By number of readers, the fewest cases with the wanted power, or the power of `cases`."""
    require_between("The wanted power", wanted_power, 0, 1)
    require_between("The significance level", hypothesis.alpha, 0, 1)
    require_between("The effect", hypothesis.effect, -1, 1)
    if hypothesis.margin is not None:
        require_between("The margin", hypothesis.margin, 0, 1)
        if hypothesis.effect <= -hypothesis.margin:
            raise AnalysisError("A loss as large as the margin cannot be shown non-inferior.")
    elif hypothesis.effect == 0:
        raise AnalysisError("Give an effect other than 0, or a non-inferiority margin.")
    if hypothesis.fixed_readers and hypothesis.fixed_cases:
        raise AnalysisError("With both readers and cases fixed nothing varies. Fix only one.")
    if min(readers, default=0) < (1 if hypothesis.fixed_readers else 2):
        raise AnalysisError("A study needs two or more readers, unless they are fixed.")
    if cases is not None and cases < 2:
        raise AnalysisError("A study needs two or more cases.")

    def size(readers: int) -> Size:
        count = cases or cases_needed(basis.variances, hypothesis, readers, wanted_power)
        if count is None:
            return Size(readers, None, None, None)
        reached = power(basis.variances, hypothesis, readers, count)
        return Size(readers, count, round(count * basis.positive_share), reached)

    return Sizing(basis, hypothesis, None if cases else wanted_power, list(map(size, readers)))
