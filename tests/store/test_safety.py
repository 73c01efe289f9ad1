import os
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing

import pytest
import sqlalchemy as sa

from mammoview.errors import StoreError
from mammoview.store.database import Database
from mammoview.store.readings import readings_of, save_reading
from mammoview.store.records import Decision, Draft
from tests.helpers import only_exam
from tests.phantoms import write_exam


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_hundred_kills_while_saving_lose_no_confirmed_decision(tmp_path):
    """Two copies at once share the database, and each kills fifty savers."""
    folder = write_exam(tmp_path, slots=["RCC", "LCC"])
    command = [sys.executable, "-m", "tests.store.killing", str(folder), "50"]
    copies = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    confirmed = [line for each in copies for line in each.communicate()[0].split()]
    assert [each.returncode for each in copies] == [0, 0]
    readings = readings_of(Database(), only_exam(folder), "A")
    stored = Counter(each.decision.comment for each in readings)
    assert (len(confirmed) >= 100, Counter(confirmed) - stored) == (True, Counter())
    assert [each.revision for each in readings] == list(range(1, len(readings) + 1))
    with closing(sqlite3.connect(Database().path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.mark.parametrize(
    ("pragma", "cause"), [("max_page_count = 1", "disk is full"), ("query_only = ON", "readonly")]
)
def test_a_full_or_read_only_database_says_so_and_keeps_what_it_had(tmp_path, pragma, cause):
    database, exam = Database(), only_exam(write_exam(tmp_path, slots=["RCC", "LCC"]))
    first = save_reading(database, exam, "A", Draft(Decision("1", "1", False, 0)))
    sa.event.listen(database._engine, "connect", lambda db, _: db.execute(f"PRAGMA {pragma}"))
    with pytest.raises(StoreError, match=f"cannot be written.*{cause}"):
        save_reading(database, exam, "A", Draft(Decision("1", "1", False, 0, "long" * 9999)))
    assert readings_of(Database(), exam, "A") == [first]
