"""Ways to score many exams in order, with the next ones being read meanwhile."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from typing import Any

from mammoview.errors import FatalError
from mammoview.exams.model import Exam
from mammoview.export.scores import ScoredExam
from mammoview.jobs.decoders import Decoders, decoded
from mammoview.jobs.job import Job, describe_failure
from mammoview.jobs.scoring import ScoringService
from mammoview.scoring.result import Result

Results = Generator[ScoredExam, None, None]
Engine = Callable[[Iterable[Exam], ScoringService, Job], Results]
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
    count = min(max((os.cpu_count() or 1) // _CORES_A_DECODER, 1), _MOST_DECODERS)
    with closing(Decoders(service, count)) as decoders:
        yield from in_order(
            exams,
            decoders.submit,
            lambda exam, future: service.finish(exam, decoded(future), job.part()),
            ahead=2 * count + 1,
            job=job,
        )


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
