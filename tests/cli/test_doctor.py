import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from mammoview import system_libraries
from mammoview.scoring.models import Models, add_to_library
from mammoview.store.database import Database
from tests.helpers import run


def problems(capsys):
    status = run("doctor", "--json")
    checks = json.loads(capsys.readouterr().out)["checks"]
    found = {each["name"]: each for each in checks if each["status"] == "problem"}
    assert status == bool(found)
    assert all(each["remedy"] for each in found.values())
    return found


def test_a_sound_installation(capsys, models):
    Database()
    assert problems(capsys) == {}
    assert run("doctor") == 0
    assert models.ids[1] in capsys.readouterr().out


def test_an_older_database_is_checked_and_not_upgraded(capsys):
    with closing(sqlite3.connect(path := Database().path, isolation_level=None)) as connection:
        connection.execute("UPDATE alembic_version SET version_num = '0001'")
    before = path.read_bytes()
    assert (problems(capsys), path.read_bytes()) == ({}, before)


@pytest.mark.skipif(not shutil.which("apt-get"), reason="the remedy is Debian's")
def test_each_fault_is_named_with_its_remedy(capsys, monkeypatch, models):
    path = Database().path
    path.write_bytes(damaged := path.read_bytes()[:-4096] + b"\xff" * 4096)
    added = add_to_library(models.transformer.folder)
    Models(added, models.multipatch).make_active()
    (added.folder / "weights-1.safetensors").write_bytes(b"")
    monkeypatch.setitem(system_libraries._DEBIAN_PACKAGES, "libabsent.so.1", "libabsent1")
    monkeypatch.setattr("imagecodecs.JPEGLS.available", False)
    found = problems(capsys)
    assert set(found) == {"database", "bundles", "system libraries", "codecs"}
    assert found["system libraries"]["remedy"].endswith("apt-get install -y libabsent1")
    assert (found["codecs"]["detail"], path.read_bytes()) == ("Missing: JPEG-LS", damaged)

    for name in ("QT_QPA_PLATFORM", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    assert run("--demo") == 1
    assert "libabsent1" in capsys.readouterr().err
