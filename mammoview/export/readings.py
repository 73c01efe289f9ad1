"""Readings as table rows."""

import json
from collections.abc import Iterable
from pathlib import Path

from mammoview.store.records import Decision, Reading
from mammoview.tables import Cell, write_csv

DECISION_COLUMNS = (
    *("birads_right", "birads_left", "density", "recall", "score", "comment", "marks"),
)
_COLUMNS = (
    *("exam_id", "patient_id", "reader", "revision", "latest", "saved_at"),
    *DECISION_COLUMNS,
    *("seconds", "not_shown", "ai_score", "ai_shown", "ai_bundles"),
)


def decision_cells(decision: Decision) -> dict[str, Cell]:
    marks = [
        {
            "view": mark.label,
            "image": mark.image,
            "shape": mark.shape,
            "start": mark.start,
            "end": mark.end,
            "kind": mark.kind,
            "score": mark.score,
        }
        for mark in decision.marks
    ]
    return {name: getattr(decision, name) for name in DECISION_COLUMNS} | {
        "recall": int(bool(decision.recall)),
        "marks": json.dumps(marks) if marks else "",
    }


def write_readings(path: Path, readings: Iterable[tuple[str, str, Reading, bool]]) -> None:
    """From `store.readings.all_readings`."""
    write_csv(path, _COLUMNS, (_row(*each) for each in readings))


def _row(exam_id: str, patient_id: str, reading: Reading, is_latest: bool) -> dict[str, Cell]:
    shown = reading.ai_shown[-1] if reading.ai_shown else None
    outputs = dict.fromkeys(output for each in reading.ai_shown for output in each.outputs)
    return decision_cells(reading.decision) | {
        "exam_id": exam_id,
        "patient_id": patient_id,
        "reader": reading.reader,
        "revision": reading.revision,
        "latest": int(is_latest),
        "saved_at": reading.saved_at.isoformat(timespec="seconds"),
        "seconds": reading.seconds,
        "not_shown": ", ".join(reading.unseen),
        "ai_score": round(shown.scores.score, 6) if shown else None,
        "ai_shown": " ".join(outputs),
        "ai_bundles": " ".join(shown.bundle_ids) if shown else "",
    }
