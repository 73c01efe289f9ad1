import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from mammoview.errors import MammoViewError, StoreError
from mammoview.scoring.result import Scores
from mammoview.store.database import Database
from mammoview.store.readings import readings_of, save_reading
from mammoview.store.records import AiShown, Decision
from mammoview.store.schema import REVISION, Base
from mammoview.store.spacings import save_spacing, with_stored_spacing
from tests.helpers import only_exam
from tests.phantoms import breast, write_exam, write_picture

DECISION = Decision("1", "4B", recall=True, score=0, comment="'); DROP TABLE readings; -- <b>é")


@pytest.fixture
def database():
    return Database()


@pytest.fixture
def exam(tmp_path):
    return only_exam(write_exam(tmp_path / "exam"))


def execute(database, statement):
    with closing(sqlite3.connect(database.path)) as connection, connection:
        return connection.execute(statement).fetchall()


def test_the_migrations_give_the_schema(database):
    with database.transaction() as session:
        context = MigrationContext.configure(session.connection())
        assert compare_metadata(context, Base.metadata) == []
        assert context.get_current_revision() == REVISION


def test_a_correction_adds_a_revision(database, exam):
    seen = (AiShown("key", ("a", "b"), Scores(0.5, None, 0.5, 0.4, 0.3), ("scores", "gradcam")),)
    first = save_reading(database, exam, "Reader A", DECISION, 12.5, seen)
    second = save_reading(database, exam, "reader  a", replace(DECISION, score=90), 3, ())
    assert readings_of(Database(), exam, "READER A") == [first, second]
    assert (first.revision, first.decision, first.seconds, first.ai_shown) == (
        1,
        DECISION,
        12.5,
        seen,
    )
    assert (second.revision, second.decision.score) == (2, 90)
    assert second.saved_at.tzinfo is not None
    assert readings_of(database, exam, "Reader B") == []


@pytest.mark.parametrize("statement", ["UPDATE readings SET score = 1", "DELETE FROM readings"])
def test_the_database_itself_refuses_to_change_a_reading(database, exam, statement):
    save_reading(database, exam, "A", DECISION, 1, ())
    with pytest.raises(sqlite3.IntegrityError, match="never changed"):
        execute(database, statement)


@pytest.mark.parametrize(
    "change", [{"birads_left": None}, {"birads_right": "7"}, {"recall": None}, {"score": 101}]
)
def test_an_incomplete_decision_is_refused(database, exam, change):
    with pytest.raises(MammoViewError):
        save_reading(database, exam, "A", replace(DECISION, **change), 1, ())
    assert readings_of(database, exam, "A") == []


def test_readings_follow_the_images_not_the_folder(database, tmp_path):
    folder = tmp_path / "export"
    write_picture(folder / "L_CC.png", breast(seed=1))
    save_reading(database, only_exam(folder), "A", replace(DECISION, birads_right=None), 1, ())
    moved = shutil.move(folder, tmp_path / "renamed")
    write_picture(moved / "L_MLO.png", breast(seed=2))
    write_picture(folder / "L_CC.png", breast(seed=3))
    assert len(readings_of(database, only_exam(moved), "A")) == 1
    assert readings_of(database, only_exam(folder), "A") == []


def test_concurrent_writers_lose_nothing(exam):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda db: save_reading(db, exam, "A", DECISION, 1, ()), [Database()] * 12))
    assert [each.revision for each in readings_of(Database(), exam, "A")] == list(range(1, 13))


def test_a_newer_database_is_refused_untouched(database):
    execute(database, "UPDATE alembic_version SET version_num = '9999'")
    before = database.path.read_bytes()
    with pytest.raises(StoreError, match="newer MammoView"):
        Database()
    assert database.path.read_bytes() == before


def test_a_file_that_is_no_database_is_refused_untouched(tmp_path):
    (tmp_path / "notes").write_text("notes" * 100)
    with pytest.raises(StoreError, match="not a database"):
        Database(tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "notes" * 100


def test_the_data_folder_is_private(database, home):
    assert (home.stat().st_mode | database.path.stat().st_mode) & 0o077 == 0


def test_a_spacing_is_remembered_only_for_images_that_state_none(database, exam, tmp_path):
    picture = only_exam(write_picture(tmp_path / "L_CC.png", breast()))
    for each in (picture, exam):
        save_spacing(database, each, 0.07)
    assert with_stored_spacing(database, picture).images[0].spacing.row_mm == 0.07
    assert with_stored_spacing(database, exam) == exam
    save_spacing(database, picture, None)
    assert with_stored_spacing(database, picture) == picture
