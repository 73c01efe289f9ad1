"""All of a study's records, as tables."""

from datetime import datetime
from pathlib import Path

from mammoview.analysis.data import AnalysisError
from mammoview.export.readings import DECISION_COLUMNS, decision_cells
from mammoview.files import replacing
from mammoview.store.studies import Answer
from mammoview.studies.coordinator import Coordinator
from mammoview.studies.ratings import study_data
from mammoview.studies.records import Key
from mammoview.tables import Cell, write_csv

_ANSWER_COLUMNS = ("reader", "exam_id", "modality", "practice", "truth", "saved_at", "seconds")
_BREAST_COLUMNS = ("truth_right", "truth_left", "score_right", "score_left", "not_shown")


def write_study(coordinator: Coordinator, folder: Path) -> list[str]:
    """The records, then the report and other tools' files. Return what the user should know."""
    key, (answers, events) = coordinator.key, coordinator.records()
    questions = [f"answer: {question.text}" for question in key.protocol.questions]
    columns = (*_ANSWER_COLUMNS, *DECISION_COLUMNS, *_BREAST_COLUMNS, *questions)
    write_csv(folder / "answers.csv", columns, (_answer_row(each, key) for each in answers))
    names = {case: each.exam_id for case, each in key.cases.items()}
    log = (
        {
            "at": each.at,
            "reader": each.reader,
            "exam_id": names.get(each.case_id),
            "what": each.what,
        }
        for each in sorted(events, key=lambda event: datetime.fromisoformat(event.at))
    )
    write_csv(folder / "log.csv", ("at", "reader", "exam_id", "what"), log)
    images = (
        {"exam_id": case.exam_id, "image": image, "path": source.path}
        for case in key.cases.values()
        for image, source in case.images.items()
    )
    write_csv(folder / "images.csv", ("exam_id", "image", "path"), images)
    with replacing(folder / "protocol.json") as scratch:
        scratch.write_text(key.protocol.model_dump_json(indent=2), "utf-8")
    return _write_analysis(coordinator, folder)


def _write_analysis(coordinator: Coordinator, folder: Path) -> list[str]:
    # These are slow to import.
    from mammoview.analysis.run import analyze
    from mammoview.export.study_formats import write_exports
    from mammoview.export.study_report import write_report

    try:
        analysis = analyze(*study_data(coordinator))
    except AnalysisError as error:
        return [f"There is no report yet. {error}"]
    write_report(analysis, folder / "report.html")
    return list(write_exports(analysis, folder).notes)


def _answer_row(answer: Answer, key: Key) -> dict[str, Cell]:
    case, decision = key.cases[answer.case_id], answer.decision
    asked = {question.text for question in key.protocol.questions}
    return decision_cells(decision) | {
        "reader": answer.reader,
        "exam_id": case.exam_id,
        "modality": answer.modality,
        "practice": int(case.exam_id in key.protocol.practice),
        "truth": int(case.truth.malignant),
        "saved_at": answer.saved_at,
        "seconds": answer.seconds,
        **{f"truth_{side.name.lower()}": int(each) for side, each in case.truth.breasts.items()},
        "score_right": decision.breast_scores[0],
        "score_left": decision.breast_scores[1],
        "not_shown": ", ".join(answer.unseen),
        **{f"answer: {question}": text for question, text in decision.answers if question in asked},
    }
