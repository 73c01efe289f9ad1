"""Small studies of generated exams. Odd-numbered exams have a cancer in the left breast."""

import csv

from mammoview.jobs.job import Job
from mammoview.jobs.scoring import ScoringService
from mammoview.jobs.study_creation import create_study
from mammoview.scoring.models import Models
from mammoview.settings_files import validated
from mammoview.store.records import Decision, Draft
from mammoview.studies.protocol import Protocol
from mammoview.studies.session import Session
from tests.phantoms import MASS, write_exam

PASSWORD = "coordinator"
SECRETS = ("Secret", "SECRET-ID", "19510203", "truthful", "source")
ANSWER = Decision("1", "2", recall=False, score=10)


def write_table(path, *rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def write_cases(folder, count=6):
    numbers = range(count)
    for n in numbers:
        who = {
            "PatientName": f"Secret^{n}",
            "PatientBirthDate": "19510203",
            "BurnedInAnnotation": "NO",
        }
        write_exam(folder / f"truthful{n}", f"SECRET-ID{n}", ["RCC", "LCC"], n, **who)
    write_table(
        folder / "truth.csv",
        ("exam_id", "left", "right"),
        *((f"1.2.3.{n}", n % 2, 0) for n in numbers),
    )
    write_table(
        folder / "ai.csv",
        ("exam_id", "score", "left", "right"),
        *((f"1.2.3.{n}", 0.71, 0.71, 0.13) for n in numbers),
    )
    boxes = ((f"truthful{n}/LCC.dcm", MASS[0] - 15, MASS[1] - 15, 30, 30) for n in numbers if n % 2)
    write_table(folder / "lesions.csv", ("path", "x", "y", "width", "height"), *boxes)
    return folder


def protocol(folder, **settings):
    usual = {
        "title": "Trial",
        "exams": ".",
        "truth": "truth.csv",
        "readers": ["Ann", "Bo"],
        "design": "sequential",
        "ai": {"table": "ai.csv"},
    }
    return validated(Protocol, "The protocol", usual | settings).located(folder)


def create(folder, old=None, **settings):
    service = ScoringService(Models.open(), None)
    return create_study(protocol(folder, **settings), PASSWORD, service, Job(), old)


def sign_in(created, reader="Ann", study=None):
    return Session(study or created.coordinator.study, reader, created.passwords[reader])


def read(session, count=1000, decide=lambda turn: ANSWER):
    """Answer up to `count` tasks, and return their turns."""
    turns = []
    while len(turns) < count and (turn := session.turn()):
        session.answer(
            turn, Draft(decide(turn), 5.0, seen=tuple(each.key for each in turn.exam.images))
        )
        turns.append(turn)
    return turns
