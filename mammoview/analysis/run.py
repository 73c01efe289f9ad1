"""Assembling a whole analysis."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from mammoview.analysis import descriptions
from mammoview.analysis.comparing import compare
from mammoview.analysis.data import AnalysisError, StudyData
from mammoview.analysis.design import describe_design
from mammoview.analysis.grid import Grid
from mammoview.analysis.marks import MarkGrid
from mammoview.analysis.measures import measure_of, reading_time
from mammoview.analysis.plan import DECISION_ENDPOINTS, Covariance, Endpoint, Method, Plan
from mammoview.analysis.results import Analysis, Result
from mammoview.analysis.standalone import beside_ai, scores_of
from mammoview.stats.inference import non_inferiority

# Screening finds fewer than one cancer in a hundred exams.
_ENRICHED_ABOVE = 0.05


def analyze(data: StudyData, plan: Plan | None = None) -> Analysis:
    """Raises AnalysisError if the primary endpoint cannot be estimated. Any other gets a note.

    With one modality and the AI's scores, the primary AUC comparison is the AI against the readers.
    """
    plan = plan or Plan()
    grid = Grid.of(data, plan)
    design, about_missing = describe_design(data, grid)
    notes = [*_cautions(data, grid, plan), *about_missing]
    endpoint = plan.endpoint or (Endpoint.WAFROC if data.lesions else Endpoint.AUC)

    def if_possible(what: str, work: Callable[[], Result]) -> Iterator[Result]:
        try:
            yield work()
        except AnalysisError as error:
            notes.append(f"{what} is left out. {error}")

    marks = None
    try:
        marks = MarkGrid.of(data, grid) if data.lesions else None
    except AnalysisError as error:
        if endpoint is Endpoint.WAFROC:
            raise
        notes.append(f"The wAFROC area is left out. {error}")

    def result_of(endpoint: Endpoint) -> Result:
        result = compare(measure_of(endpoint, grid, marks, plan), grid, plan)
        if endpoint is Endpoint.RECALL_RATE and _is_enriched(grid, plan):
            return replace(result, label="Recall rate in an enriched set")
        return result

    def against_ai(modality: int) -> Result:
        pair = beside_ai(grid, modality, data.ai_scores)
        return compare(measure_of(Endpoint.AUC, pair, None, plan), pair, plan)

    ai_is_primary = bool(data.ai_scores) and len(grid.modalities) == 1 and endpoint is Endpoint.AUC
    primary = against_ai(0) if ai_is_primary else result_of(endpoint)
    if plan.margin and not primary.differences:
        raise AnalysisError("A margin needs two modalities, or the AI's scores, to compare.")
    others = [Endpoint.AUC, *[Endpoint.WAFROC] * bool(marks)]
    others += [] if np.isnan(grid.recalls).all() else DECISION_ENDPOINTS
    secondary = {
        each: result
        for each in others
        if each is not endpoint
        for result in if_possible(each.label, partial(result_of, each))
    }
    standalone = [
        result
        for modality, name in enumerate(grid.modalities)
        if data.ai_scores and not ai_is_primary
        for result in if_possible(f"The AI against {name}", partial(against_ai, modality))
    ]
    times = list(descriptions.reading_times(grid))
    time_comparison = None
    if len(times) > 1 and not plan.sequential:
        jackknife = replace(plan, method=Method.OR, covariance=Covariance.JACKKNIFE)
        work = partial(compare, reading_time(grid), grid, jackknife)
        time_comparison = next(if_possible("The comparison of reading times", work), None)
    higher_is_better = endpoint is not Endpoint.RECALL_RATE
    return Analysis(
        plan=plan,
        endpoint=endpoint,
        design=design,
        primary=primary,
        non_inferiority=(
            non_inferiority(primary.differences[0].estimate, plan.margin, higher_is_better)
            if plan.margin
            else None
        ),
        secondary=secondary,
        standalone=standalone,
        reading_times=times,
        time_comparison=time_comparison,
        agreement=list(descriptions.agreement(grid)),
        changes=list(descriptions.changes(grid)),
        binormal=list(descriptions.binormal_fits(grid)) if plan.binormal else [],
        notes=[*notes, *data.notes, *plan.notes],
        data=data,
        grid=grid,
        marks=marks,
    )


def _is_enriched(grid: Grid, plan: Plan) -> bool:
    return plan.enriched or bool(grid.truth.mean() > _ENRICHED_ABOVE)


def _cautions(data: StudyData, grid: Grid, plan: Plan) -> Iterator[str]:
    if plan.interim:
        yield (
            "Interim analysis: the study is not complete, and no p-value or interval is adjusted "
            "for looking early."
        )
    if plan.sequential:
        yield (
            "Sequential design: each second read directly followed the first, so it shows the "
            "effect of a second opinion and of a second look together."
        )
    undecided = int((grid.read & np.isnan(grid.recalls)).sum())
    if undecided < grid.read.sum():
        if _is_enriched(grid, plan):
            yield (
                f"Enriched set: {grid.truth.mean():.0%} of the cases are positive, so the recall "
                "rate is not that of screening."
            )
        if undecided:
            yield f"Reads without a decision, which only rating endpoints include: {undecided}."
    if data.ai_scores and (unscored := np.isnan(scores_of(grid, data.ai_scores)).sum()):
        yield f"Cases without an AI score, left out of the standalone comparison only: {unscored}."
