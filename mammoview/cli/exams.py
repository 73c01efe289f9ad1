"""The `inspect`, `render` and `readings` commands."""

import json
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from mammoview.errors import MammoViewError
from mammoview.exams.indexing import index_paths
from mammoview.exams.loading import load_exam
from mammoview.exams.model import Exam, Image, Index, Skipped
from mammoview.export.names import FileNames
from mammoview.export.pictures import write_pngs
from mammoview.export.readings import write_readings
from mammoview.store.corrections import stored_corrections
from mammoview.store.database import Database, default_path
from mammoview.store.readings import all_readings


def inspect(arguments: Namespace) -> int:
    index = _index(arguments.paths)
    exams = [exam for exam in index.exams if _readable(exam)]
    skipped = _left_out(index)
    if arguments.json:
        listing = {
            "exams": [_exam_entry(exam) for exam in exams],
            "skipped": [{"path": str(file.path), "reason": file.reason} for file in skipped],
        }
        print(json.dumps(listing, indent=2))
    else:
        for exam in exams:
            print(f"Exam {exam.exam_id}, patient {exam.patient_id or 'not stated'}")
            for image in _readable(exam):
                print(f"  {exam.slot_of(image) or '-':<5} {image.label:<8} {image.path}")
        for file in skipped:
            print(f"Skipped {file.path}: {file.reason}")
    return int(any(file.failed for file in skipped))


def render(arguments: Namespace) -> int:
    index = _index(arguments.paths)
    problems = [f"{file.path}: {file.reason}" for file in index.skipped if file.failed]
    if not index.exams and not problems:
        raise MammoViewError("No mammograms were found.")
    names = FileNames()
    for exam in index.exams:
        loaded, folder = load_exam(exam), arguments.out / names.take(exam.exam_id)
        write_pngs(loaded, folder)
        try:
            loaded.all_images()
        except MammoViewError as error:
            problems.append(f"{exam.exam_id}: {error}")
    for problem in problems:
        print(problem, file=sys.stderr)
    return int(bool(problems))


def readings(arguments: Namespace) -> int:
    write_readings(arguments.out, all_readings(Database()))
    return 0


def _index(paths: list[Path]) -> Index:
    """With what the user has set in the window."""
    index = index_paths(paths)
    if not default_path().exists():
        return index
    return replace(index, exams=stored_corrections(Database()).apply(index.exams))


def _readable(exam: Exam) -> list[Image]:
    """In hanging order."""
    return [image for image in (*exam.slots.values(), *exam.extras) if not image.damage]


def _left_out(index: Index) -> list[Skipped]:
    damaged = (image for exam in index.exams for image in exam.images if image.damage)
    return [*index.skipped, *(Skipped(image.path, image.damage, failed=True) for image in damaged)]


def _exam_entry(exam: Exam) -> dict[str, object]:
    images = [
        {
            "path": str(image.path),
            "laterality": image.laterality,
            "view": image.view,
            "slot": exam.slot_of(image),
            "label": image.label,
        }
        for image in _readable(exam)
    ]
    return {"exam_id": exam.exam_id, "patient_id": exam.patient_id, "images": images}
