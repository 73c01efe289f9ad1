"""Scores as table rows, and maps as files."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path

from mammoview.exams.model import Exam, Skipped, Slot, SpacingSource
from mammoview.files import write_bytes
from mammoview.scoring.result import Result, Scores, pack_maps
from mammoview.tables import Cell

COLUMNS = (
    *("exam_id", "patient_id", "status", "reason"),
    *(field.name for field in fields(Scores)),
    *(
        "transformer_bundle",
        "multipatch_bundle",
        "views",
        "spacing",
        "device",
        "findings",
        "warnings",
        "folder",
    ),
    *map(str, Slot),
)


@dataclass(frozen=True, eq=False)
class ScoredExam:
    """An exam with its result, or with the reason why it has none."""

    exam: Exam
    result: Result | None
    reason: str = ""


def exam_row(scored: ScoredExam) -> dict[str, Cell]:
    exam, result = scored.exam, scored.result
    row: dict[str, Cell] = {
        "exam_id": exam.exam_id,
        "patient_id": exam.patient_id,
        "folder": str(exam.folder),
    }
    if result is None:
        return row | {"status": "failed", "reason": scored.reason}
    spacings = (image.spacing for image in exam.slots.values())
    sources = {spacing.source if spacing else SpacingSource.ASSUMED for spacing in spacings}
    warnings = [*result.warnings]
    warnings += [f"{slot}: {image.doubt}." for slot, image in exam.slots.items() if image.doubt]
    if exam.extras:
        warnings.append(f"Not scored: {', '.join(image.label for image in exam.extras)}.")
    return {
        **row,
        "status": "ok",
        "reason": scored.reason,
        **{name: value and round(value, 6) for name, value in asdict(result.scores).items()},
        **{str(slot): round(score, 6) for slot, score in result.images.items()},
        "transformer_bundle": result.bundle_ids[0],
        "multipatch_bundle": result.bundle_ids[1],
        "views": " ".join(exam.slots),
        "spacing": ", ".join(sorted(sources)),
        "device": result.device,
        "findings": "; ".join(
            f"{each.slot} {each.score:.2f} at {each.peak[0]:.0f},{each.peak[1]:.0f}"
            for each in result.findings or ()
        ),
        "warnings": " ".join(warnings),
    }


def unreadable_file_row(file: Skipped) -> dict[str, Cell]:
    """A file too damaged to tell its exam stands under its own path."""
    return {"exam_id": str(file.path), "status": "failed", "reason": file.reason}


def write_maps(result: Result, path: Path) -> None:
    write_bytes(path, pack_maps(result.maps))
