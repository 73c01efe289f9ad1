"""Reading exams in child processes, so that a file that crashes or hangs costs only its exam."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import Future
from functools import cache
from pathlib import Path

from pebble import ProcessExpired, ProcessPool

from mammoview.errors import ImageError
from mammoview.exams.model import Exam
from mammoview.jobs.scoring import ScoringService
from mammoview.scoring.inputs import Inputs
from mammoview.scoring.models import Models
from mammoview.scoring.result import Result
from mammoview.store.database import Database

DECODING_SECONDS = 120.0
"""For one exam; the slowest real ones take a few."""
Read = Result | Inputs


class Decoders:
    def __init__(self, service: ScoringService, count: int) -> None:
        self._settings = service.models, service.database and service.database.path
        self._pool = ProcessPool(
            count, initializer=_start_decoder, context=multiprocessing.get_context("spawn")
        )

    def submit(self, exam: Exam) -> Future[Read]:
        return self._pool.schedule(_read_files, [exam, *self._settings], timeout=DECODING_SECONDS)

    def close(self) -> None:
        self._pool.stop()
        self._pool.join()


def decoded(future: Future[Read]) -> Read:
    try:
        return future.result()
    except ProcessExpired as error:
        raise ImageError("One of the exam's files crashed the decoder.") from error
    except TimeoutError as error:
        raise ImageError(f"Reading the files took over {DECODING_SECONDS:g} seconds.") from error


def _start_decoder() -> None:
    """Ctrl+C is the parent's to handle, and a killed parent must leave no decoder behind."""

    def follow_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()


def _read_files(exam: Exam, models: Models, database: Path | None) -> Read:
    """In a child process."""
    return ScoringService(models, _opened(database) if database else None).read_files(exam)


@cache
def _opened(path: Path) -> Database:
    return Database(path)
