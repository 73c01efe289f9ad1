import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest
import sqlalchemy as sa
from alembic import command, config
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from mammoview.errors import MammoViewError, StoreError
from mammoview.scoring.result import Scores
from mammoview.store import database as database_module
from mammoview.store.corrections import save_spacing, stored_corrections
from mammoview.store.database import Database
from mammoview.store.drafts import drafts_of, save_draft
from mammoview.store.readings import are_read, readings_of, save_reading
from mammoview.store.records import AiShown, Decision, Draft
from mammoview.store.schema import REVISION, Base
from tests.helpers import only_exam
from tests.phantoms import breast, write_exam, write_picture

DECISION = Decision("1", "4B", recall=True, score=0, comment="'); DROP TABLE readings; -- <b>é")


@pytest.fixture
def database():
    return Database()


@pytest.fixture
def exam(tmp_path):
    return only_exam(write_exam(tmp_path / "exam"))


def save(database, exam, **changes):
    return save_reading(database, exam, "A", Draft(replace(DECISION, **changes)))


def with_stored_spacing(database, exam):
    return stored_corrections(database).apply([exam])[0]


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
    first = save_reading(database, exam, "Reader A", Draft(DECISION, 12.5, seen))
    second = save_reading(database, exam, "reader  a", Draft(replace(DECISION, score=90)))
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
    save(database, exam)
    with pytest.raises(sqlite3.IntegrityError, match="never changed"):
        execute(database, statement)


@pytest.mark.parametrize(
    "change", [{"birads_left": None}, {"birads_right": "7"}, {"recall": None}, {"score": 101}]
)
def test_an_incomplete_decision_is_refused(database, exam, change):
    with pytest.raises(MammoViewError):
        save(database, exam, **change)
    assert readings_of(database, exam, "A") == []


def test_readings_follow_the_images_not_the_folder(database, tmp_path):
    folder = tmp_path / "export"
    write_picture(folder / "L_CC.png", breast(seed=1))
    save(database, only_exam(folder), birads_right=None)
    moved = shutil.move(folder, tmp_path / "renamed")
    write_picture(moved / "L_MLO.png", breast(seed=2))
    write_picture(folder / "L_CC.png", breast(seed=3))
    assert len(readings_of(database, only_exam(moved), "A")) == 1
    assert readings_of(database, only_exam(folder), "A") == []


def test_concurrent_writers_lose_nothing(exam):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda db: save(db, exam), [Database()] * 12))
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


def test_a_draft_belongs_to_its_reader_and_exam_and_goes_with_the_save(database, exam, tmp_path):
    other, draft = only_exam(write_exam(tmp_path / "other")), Draft(DECISION, 3.0, seen=("a",))
    save_draft(database, exam, "a", draft)
    assert drafts_of(database, [exam, other], "A") == [draft, None]
    assert drafts_of(database, [exam], "B") == [None]
    save(database, exam)
    assert drafts_of(database, [exam], "A") == [None]
    assert are_read(database, [other, exam], "a") == [False, True]
    assert are_read(database, [exam], "B") == [False]


def test_an_older_database_is_backed_up_and_opens_whole(exam, tmp_path):
    path, settings = tmp_path / "old.sqlite", config.Config()
    settings.set_main_option("script_location", str(database_module._MIGRATIONS))
    with sa.create_engine(f"sqlite:///{path}", poolclass=sa.NullPool).begin() as connection:
        settings.attributes["connection"] = connection
        command.upgrade(settings, "0001")
        for statement in (
            f"exams VALUES (1, '{exam.identity}', 'e', 'p')",
            f"images VALUES (1, 1, '{exam.images[0].fingerprint}', 'LCC', 'path')",
            "readings VALUES (1, 1, 'A', 1, '1', '5', 1, 90, '', 2, '[]', '2026-01-01T00:00Z')",
        ):
            connection.exec_driver_sql(f"INSERT INTO {statement}")
    (reading,) = readings_of(Database(path), exam, "A")
    assert reading.decision == Decision("1", "5", True, 90)
    (backup,) = (tmp_path / "backups").iterdir()
    with closing(sqlite3.connect(backup)) as copy:
        assert copy.execute("SELECT * FROM alembic_version, readings").fetchone()[:2] == ("0001", 1)


def test_a_backup_on_request(database, exam, tmp_path):
    saved = save(database, exam)
    database.back_up(tmp_path / "copy.sqlite")
    assert readings_of(Database(tmp_path / "copy.sqlite"), exam, "A") == [saved]
    with pytest.raises(StoreError, match="itself"):
        database.back_up(database.path)
