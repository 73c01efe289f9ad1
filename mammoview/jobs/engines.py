"""Ways to score many exams in order, with the next ones being read meanwhile."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from pebble import ProcessExpired, ProcessPool

from mammoview.errors import FatalError, ImageError
from mammoview.exams.model import Exam
from mammoview.export.scores import ScoredExam
from mammoview.jobs.job import Job, describe_failure
from mammoview.jobs.scoring import ScoringService
from mammoview.scoring.inputs import Inputs
from mammoview.scoring.models import Models
from mammoview.scoring.result import Result
from mammoview.store.database import Database

Results = Generator[ScoredExam, None, None]
Engine = Callable[[Iterable[Exam], ScoringService, Job], Results]
DECODING_SECONDS = 120.0
"""For one exam; the slowest real ones take a few."""
_CORES_A_DECODER = 4
_MOST_DECODERS = 8


def in_threads(exams: Iterable[Exam], service: ScoringService, job: Job) -> Results:
    """For a caller's own script, which a child process would run again."""
    pool = ThreadPoolExecutor(1, "read")
    try:
        yield from in_order(
            exams,
            lambda exam: pool.submit(service.read_files, exam),
            lambda exam, future: service.finish(exam, future.result(), job.part()),
            ahead=2,
            job=job,
        )
    finally:
        pool.shutdown(cancel_futures=True)


def in_processes(exams: Iterable[Exam], service: ScoringService, job: Job) -> Results:
    """A file that crashes or hangs a decoder costs only its own exam."""
    decoders = min(max((os.cpu_count() or 1) // _CORES_A_DECODER, 1), _MOST_DECODERS)
    pool = ProcessPool(
        decoders, initializer=_start_decoder, context=multiprocessing.get_context("spawn")
    )
    database = service.database and service.database.path

    def finish(exam: Exam, future: Any) -> Result:
        try:
            read = future.result()
        except ProcessExpired as error:
            raise ImageError("One of the exam's files crashed the decoder.") from error
        except TimeoutError as error:
            raise ImageError(
                f"Reading the files took over {DECODING_SECONDS:g} seconds."
            ) from error
        return service.finish(exam, read, job.part())

    def submit(exam: Exam) -> Any:
        return pool.schedule(
            _read_files, [exam, service.models, database], timeout=DECODING_SECONDS
        )

    try:
        yield from in_order(exams, submit, finish, ahead=2 * decoders + 1, job=job)
    finally:
        pool.stop()
        pool.join()


def in_order(
    exams: Iterable[Exam],
    submit: Callable[[Exam], Any],
    finish: Callable[[Exam, Any], Result],
    ahead: int,
    job: Job,
) -> Results:
    """`submit` gives a future. An exam that fails gives its reason, and the rest go on."""
    submitted = ((exam, submit(exam)) for exam in exams)
    waiting = deque(islice(submitted, ahead))
    while waiting:
        exam, future = waiting.popleft()
        _await(future, job)
        waiting.extend(islice(submitted, 1))
        try:
            scored = ScoredExam(exam, finish(exam, future))
        except FatalError:
            raise
        except Exception as error:
            scored = ScoredExam(exam, None, describe_failure(error))
        yield scored


def _await(future: Any, job: Job) -> None:
    is_done = threading.Event()
    future.add_done_callback(lambda _: is_done.set())
    job.check()
    while not is_done.wait(0.1):
        job.check()


def _start_decoder() -> None:
    """Ctrl+C is the parent's to handle, and a killed parent must leave no decoder behind."""

    def follow_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()


def _read_files(exam: Exam, models: Models, database: Path | None) -> Result | Inputs:
    """In a child process."""
    return ScoringService(models, _opened(database) if database else None).read_files(exam)


@cache
def _opened(path: Path) -> Database:
    return Database(path)
