"""A study's answers beside its truth, ready to analyse under its locked plan."""

from collections.abc import Iterator

import numpy as np

from mammoview.analysis.data import Assignment, Lesion, Mark, Read, StudyData
from mammoview.analysis.plan import Endpoint, Plan
from mammoview.exams import marks as drawn
from mammoview.exams.geometry import gaps
from mammoview.exams.model import Side
from mammoview.scoring.result import Scores
from mammoview.store.studies import Answer
from mammoview.studies.coordinator import Coordinator
from mammoview.studies.protocol import AIDED, UNAIDED, AnalysisPlan
from mammoview.studies.records import CaseKey, Key

_NOT_RECALLED = ("1", "2")


def study_data(coordinator: Coordinator) -> tuple[StudyData, Plan]:
    """Practice cases are left out."""
    key, (answers, _) = coordinator.key, coordinator.records()
    protocol, plan = key.protocol, key.protocol.analysis
    cases = {
        case: each for case, each in key.cases.items() if each.exam_id not in protocol.practice
    }
    counted = [answer for answer in answers if answer.case_id in cases]
    planned = [
        Assignment(reader, task.modality, name)
        for reader in protocol.readers
        for task in coordinator.study.brief(reader).tasks
        if not task.practice
        for name, _ in _units(cases[task.case], plan)
    ]
    data = StudyData(
        reads=[read for each in counted for read in _reads(each, cases[each.case_id], plan)],
        planned=planned,
        marks=[mark for each in counted for mark in _marks(each, cases[each.case_id], plan)]
        if protocol.lesions
        else (),
        lesions=[lesion for case in cases.values() for lesion in _lesions(case, plan)],
        ai_scores={
            name: score
            for case in cases.values()
            for name, side in _units(case, plan)
            if (score := _ai_score(case.ai_scores, side)) is not None
        },
        notes=list(_notes(key, counted)),
    )
    is_comparison = protocol.design != "unaided"
    return data, Plan(
        title=protocol.title,
        endpoint=Endpoint(plan.endpoint),
        unit=plan.unit,
        reference=UNAIDED if is_comparison else None,
        compared=AIDED if is_comparison else None,
        margin=plan.margin,
        interim=len(data.reads) < len(planned),
        enriched=plan.enriched,
        sequential=protocol.reading == "sequential",
    )


def _name(case: CaseKey, side: Side | None, plan: AnalysisPlan) -> str:
    return f"{case.exam_id} {side}" if plan.unit == "breast" else case.exam_id


def _units(case: CaseKey, plan: AnalysisPlan) -> list[tuple[str, Side | None]]:
    sides: list[Side | None] = [*case.truth.breasts] if plan.unit == "breast" else [None]
    return [(_name(case, side, plan), side) for side in sides]


def _reads(answer: Answer, case: CaseKey, plan: AnalysisPlan) -> Iterator[Read]:
    decision, units = answer.decision, _units(case, plan)
    for name, side in units:
        truth, rating, recall = case.truth.malignant, decision.score, decision.recall
        if side:
            category = decision.birads_right if side is Side.RIGHT else decision.birads_left
            truth, rating = case.truth.breasts[side], decision.breast_scores[side is Side.LEFT]
            recall = bool(recall) and category not in _NOT_RECALLED
        seconds = answer.seconds / len(units)
        yield Read(
            answer.reader, answer.modality, name, truth, rating, case.truth.woman, recall, seconds
        )


def _marks(answer: Answer, case: CaseKey, plan: AnalysisPlan) -> Iterator[Mark]:
    for mark in answer.decision.marks:
        if mark.is_finding and mark.score is not None:
            name = _name(case, case.images[mark.image].side, plan)
            yield Mark(answer.reader, answer.modality, name, mark.score, _hit(mark, case, plan))


def _hit(mark: drawn.Mark, case: CaseKey, plan: AnalysisPlan) -> str | None:
    """The nearest lesion within reach; of several that hold the mark, by their middles."""
    pixel_mm, near = case.images[mark.image].pixel_mm, []
    for box in (each for each in case.lesions if each.image == mark.image):
        corners = np.array([box.corners])
        distance = np.linalg.norm(gaps(mark.centre, corners) * pixel_mm)
        if distance <= plan.hit_within_mm:
            near.append(
                (distance, np.linalg.norm((corners.mean(1) - mark.centre) * pixel_mm), box.lesion)
            )
    return min(near)[2] if near else None


def _lesions(case: CaseKey, plan: AnalysisPlan) -> list[Lesion]:
    named = ((_name(case, case.images[box.image].side, plan), box.lesion) for box in case.lesions)
    return [Lesion(*each) for each in dict.fromkeys(named)]


def _ai_score(scores: Scores | None, side: Side | None) -> float | None:
    return getattr(scores, side.name.lower() if side else "score", None)


def _notes(key: Key, counted: list[Answer]) -> Iterator[str]:
    protocol = key.protocol
    washout = f", with a washout of {protocol.washout_days:g} days" * (
        protocol.reading == "crossover"
    )
    yield f"The design was {protocol.design}{washout}; orders came from seed {protocol.seed}."
    if protocol.design != "unaided":
        yield f"Aided reads showed {', '.join(protocol.ai.outputs)} from {key.ai_name}."
    if protocol.analysis.unit == "breast":
        yield (
            "A breast counts as recalled if its exam was and its BI-RADS category is 3 or more. "
            "An exam's reading time is shared between its breasts."
        )
    if protocol.lesions:
        yield f"A mark hits a lesion within {protocol.analysis.hit_within_mm:g} mm of its box."
    if unseen := sum(bool(answer.unseen) for answer in counted):
        yield f"Reads saved without every image having been shown: {unseen}."
    yield from key.notes
