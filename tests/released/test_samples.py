"""What each release stored opens whole. Never change or remove a release's folder."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import mammoview
from mammoview.exams.loading import load_exam
from mammoview.jobs.scoring import ScoringService
from mammoview.scoring.card import Bundle
from mammoview.store.database import Database
from mammoview.store.drafts import drafts_of
from mammoview.store.readings import are_read, readings_of
from mammoview.store.results import stored_result
from mammoview.studies.packages import open_package
from mammoview.studies.session import Session
from tests.phantoms import breast
from tests.released.samples import FIRST, READER_PASSWORD, SECOND, sample_exam
from tests.studies.making import ANSWER, read

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def test_this_release_has_its_samples():
    assert mammoview.__version__ in [each.name for each in RELEASES]


@each_release
def test_the_database(release, tmp_path, models):
    database = Database(Path(shutil.copy(release / "mammoview.sqlite", tmp_path)))
    (exam,) = ScoringService(models, database).as_remembered([sample_exam(tmp_path / "moved")])
    assert {slot: image.spacing.row_mm for slot, image in exam.slots.items()} == {
        "LCC": 0.4,
        "RMLO": 0.4,
    }
    first, second = readings_of(database, exam, "Ann")
    assert (first.decision, first.seconds, second.decision) == (FIRST, 12.5, SECOND)
    assert are_read(database, [exam], "Ann") == [True]
    assert drafts_of(database, [exam], "Bo")[0].decision == FIRST
    result = stored_result(database, first.ai_shown[0].result_key)
    assert (result.scores, ("LCC", "gradcam") in result.maps) == (first.ai_shown[0].scores, True)


@each_release
def test_the_cards_keep_their_ids(release):
    folders = [card.parent for card in release.glob("*/card.json")]
    assert len(folders) == 2
    assert [Bundle.open(each).card.id for each in folders] == [each.name for each in folders]


@each_release
def test_the_package_goes_on_where_its_reader_stopped(release):
    study, reader = open_package(release / "Ann.mammostudy", lambda *_: None)
    aided, *rest = read(Session(study, reader, (release / READER_PASSWORD).read_text()))
    assert (aided.unaided, len(rest)) == (ANSWER, 2)
    assert ("LCC", "gradcam") in aided.ai.maps
    stored = load_exam(aided.exam).images["LCC"].stored
    assert any(np.array_equal(stored, breast("L", seed)) for seed in (1, 11))
