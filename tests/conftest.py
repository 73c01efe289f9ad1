import os
import socket
from pathlib import Path

import pytest
from hypothesis import settings

from mammoview.exams.demo import demo_folders
from mammoview.exams.loading import load_exam
from mammoview.scoring.models import Models
from tests.helpers import only_exam

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if "PYTEST_XDIST_WORKER" in os.environ:  # the workers fill the cores already
    os.environ.setdefault("OMP_NUM_THREADS", "1")
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home") / "data"
    monkeypatch.setenv("MAMMOVIEW_HOME", str(folder))
    return folder


@pytest.fixture(autouse=True)
def no_network(monkeypatch, request):
    attempts = []

    def refuse(*arguments, **_):
        attempts.append(arguments)
        raise OSError("Nothing in MammoView may use the network.")

    if "own_server" not in request.keywords:
        monkeypatch.setattr(socket.socket, "connect", refuse)
        monkeypatch.setattr(socket, "getaddrinfo", refuse)
    yield
    assert not attempts


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("MAMMOVIEW_TEST_DATA"):
        pytest.skip("MAMMOVIEW_TEST_DATA does not name the folder of public reference data")
    return Path(os.environ["MAMMOVIEW_TEST_DATA"])


@pytest.fixture(scope="session")
def models():
    return Models.open()


@pytest.fixture(scope="session")
def scorer(models):
    from mammoview.scoring.scorer import Scorer

    return Scorer(models)


@pytest.fixture(scope="session")
def demo_exams():
    return [load_exam(only_exam(folder)) for folder in demo_folders()]
