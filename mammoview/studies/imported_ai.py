"""Any vendor's AI results, from tables."""

from collections import defaultdict
from collections.abc import Sequence

from mammoview.errors import TableError
from mammoview.exams.model import Exam
from mammoview.scoring.result import Finding, Result, Scores
from mammoview.studies.protocol import AiPlan
from mammoview.studies.truth import EXAM_ALIASES, read_boxes, rows_by_exam
from mammoview.tables import Row, read_table


def read_results(plan: AiPlan, exams: Sequence[Exam]) -> dict[str, Result | str]:
    """By exam id: the result, or why there is none. A row without a score is a failure."""
    assert plan.table
    rows = rows_by_exam(read_table(plan.table, ("exam_id", "score"), EXAM_ALIASES))
    findings = _findings(plan, exams)
    results: dict[str, Result | str] = {}
    for exam in exams:
        if (row := rows.get(exam.exam_id)) is None:
            raise TableError(
                f"{plan.table.name} has no row for {exam.exam_id}. "
                "Where the AI failed, add a row with an empty score."
            )
        score, left, right = (_score(row, name, plan) for name in ("score", "left", "right"))
        if score is None:
            results[exam.exam_id] = row.text("reason") or "The table gives no score."
        else:
            found = tuple(findings[exam.exam_id]) if plan.marks else None
            scores = Scores(score, left, right, None, None)
            results[exam.exam_id] = Result("", scores, {}, found, ("", ""), "", ())
    return results


def _findings(plan: AiPlan, exams: Sequence[Exam]) -> defaultdict[str, list[Finding]]:
    findings = defaultdict(list)
    for row, exam, image, corners in (
        read_boxes(plan.marks, exams, ("score",)) if plan.marks else ()
    ):
        (left, top), (right, bottom) = corners
        if (slot := exam.slot_of(image)) is None:
            raise row.error("path", "AI marks are shown only on the four standard views.")
        if (score := _score(row, "score", plan)) is None:
            raise row.error("score", "the cell is empty.")
        outline = (left, top), (right, top), (right, bottom), (left, bottom)
        centre = (left + right) / 2, (top + bottom) / 2
        findings[exam.exam_id].append(Finding(slot, score, centre, outline))
    return findings


def _score(row: Row, column: str, plan: AiPlan) -> float | None:
    if (value := row.decimal(column)) is None:
        return None
    if not 0 <= value <= plan.highest_score:
        problem = f"{value:g} is outside 0 to {plan.highest_score:g}. Set the AI's highest score."
        raise row.error(column, problem)
    return value / plan.highest_score
