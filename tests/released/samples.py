"""Write what this release stores, from generated images, for later releases to open.

python -m tests.released.samples
"""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import mammoview
from mammoview.exams.corrections import Assignment
from mammoview.exams.marks import Mark, Shape
from mammoview.exams.model import Side
from mammoview.jobs.job import Job
from mammoview.jobs.scoring import ScoringService
from mammoview.scoring.models import Models
from mammoview.store.corrections import save_assignment, save_spacing
from mammoview.store.database import Database
from mammoview.store.drafts import save_draft
from mammoview.store.readings import save_reading
from mammoview.store.records import AiShown, Decision, Draft
from mammoview.studies.packages import write_package
from tests.helpers import only_exam
from tests.phantoms import write_dicom
from tests.studies.making import create, read, sign_in, write_cases

MARK = Mark("1.2.5.1", "LCC", Side.LEFT, Shape.BOX, (95.0, 155.0), (125.0, 185.0), "mass", 80)
FIRST = Decision("1", "4A", True, 70, "=Zoë <b>", "C", (MARK,))
SECOND = Decision("1", "2", False, 5)
READER_PASSWORD = "password.txt"


def sample_exam(folder):
    for number, slot in enumerate(("RCC", "LCC")):
        header = {"SOPInstanceUID": f"1.2.5.{number}", "ImagerPixelSpacing": None}
        write_dicom(folder / f"{slot}.dcm", slot, **header)
    return only_exam(folder)


def write_database(scratch, out):
    exam, database = sample_exam(scratch / "exam"), Database()
    save_spacing(database, exam, 0.4)
    save_assignment(database, exam, exam.slots["RCC"], Assignment(Side.RIGHT, "MLO"))
    service = ScoringService(Models.open(), database)
    (exam,) = service.as_remembered([exam])
    result = service.score_files(exam, Job())
    shown = AiShown(result.key, result.bundle_ids, result.scores, ("scores",))
    save_reading(database, exam, "Ann", Draft(FIRST, 12.5, (shown,)))
    save_reading(database, exam, "Ann", Draft(SECOND, 3.0))
    save_draft(database, exam, "Bo", Draft(FIRST))
    with closing(sqlite3.connect(database.path, isolation_level=None)) as connection:
        connection.execute("VACUUM INTO ?", [str(copy := out / "mammoview.sqlite")])
    # The readings cannot be updated, so their folder's name is replaced by one of the same length.
    folder = os.fsencode(scratch)
    copy.write_bytes(copy.read_bytes().replace(folder, b"/samples".ljust(len(folder), b"_")))


def write_study(scratch, out):
    created = create(write_cases(scratch / "cases", 2), ai={"outputs": ["scores", "gradcam"]})
    created.coordinator.confirm_images()
    read(sign_in(created), count=1)
    write_package(created.coordinator, "Ann", out / "Ann.mammostudy", lambda *_: None)
    (out / READER_PASSWORD).write_text(created.passwords["Ann"])


if __name__ == "__main__":
    (release := Path(__file__).with_name(mammoview.__version__)).mkdir()
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["MAMMOVIEW_HOME"] = str(Path(temporary, "home"))
        write_database(Path(temporary), release)
        write_study(Path(temporary), release)
    for bundle in Models.open().bundles:
        (release / bundle.card.id).mkdir()
        shutil.copy(bundle.folder / "card.json", release / bundle.card.id)
