"""The one way to run in the background."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import Enum, auto
from itertools import count
from typing import Any, TypeVar

from PySide6.QtCore import QCoreApplication, QObject, Qt, QThread, Signal
from shiboken6 import isValid

from mammoview.jobs.job import Cancelled, Job, Progress, describe_failure

T = TypeVar("T")


class Lane(Enum):
    """Each lane is a thread, so that slow work of one kind never holds up another."""

    INDEX = auto()
    DECODE = auto()
    SCORE = auto()
    BATCH = auto()
    STUDY = auto()
    ANALYSIS = auto()
    AHEAD = auto()
    STORE = auto()
    """Its work runs in order and is finished before the program ends."""


_YIELDING = (Lane.SCORE, Lane.BATCH, Lane.STUDY, Lane.AHEAD, Lane.ANALYSIS)
_LOW_PRIORITY = 4


def without_job(work: Callable[[], T]) -> Callable[[Job], T]:
    """For work that is too short to report progress."""
    return lambda _: work()


def _yield_to_the_window() -> None:
    """On Linux a priority belongs to a thread, and passes to the threads that it starts."""
    if sys.platform == "linux":
        os.nice(_LOW_PRIORITY)
    else:
        QThread.currentThread().setPriority(QThread.Priority.LowestPriority)


@dataclass(frozen=True)
class _Listener:
    lane: Lane
    owner: QObject | None
    job: Job
    on_done: Callable[[Any], None]
    on_failed: Callable[[str], None]
    on_progress: Callable[[Progress], None] | None
    on_cancelled: Callable[[], None] | None


@dataclass(frozen=True)
class _Done:
    value: object


class Background(QObject):
    """Runs work on worker threads and calls back on the GUI thread."""

    _arrived = Signal(int, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._lanes = {
            lane: ThreadPoolExecutor(
                1, lane.name.lower(), _yield_to_the_window if lane in _YIELDING else None
            )
            for lane in Lane
        }
        self._is_shut_down = False
        # Callbacks stay on this thread: they hold widgets, which a worker must never free.
        self._listeners: dict[int, _Listener] = {}
        self._tickets = count()
        self._arrived.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def idle(self) -> bool:
        return not self._listeners

    def start(
        self,
        lane: Lane,
        work: Callable[[Job], T],
        on_done: Callable[[T], None],
        on_failed: Callable[[str], None],
        on_progress: Callable[[Progress], None] | None = None,
        on_cancelled: Callable[[], None] | None = None,
        owner: QObject | None = None,
    ) -> Job:
        """Queue `work`, which must not touch widgets. A cancelled job may still finish.

        No callback runs once `owner` has been deleted.
        """
        ticket = next(self._tickets)
        job = Job(lambda progress: self._arrived.emit(ticket, progress))
        if not self._is_shut_down:
            callbacks = on_done, on_failed, on_progress, on_cancelled
            self._listeners[ticket] = _Listener(lane, owner, job, *callbacks)
            self._lanes[lane].submit(self._run, ticket, work, job)
        return job

    def drain(self, lane: Lane) -> None:
        """Wait for the lane's work, and run its callbacks now."""
        if not self._is_shut_down:
            self._lanes[lane].submit(int).result()
            QCoreApplication.sendPostedEvents(self)

    def shut_down(self) -> None:
        """Cancel everything and wait for the threads. No callback runs afterwards."""
        self._is_shut_down = True
        for listener in self._listeners.values():
            if listener.lane is not Lane.STORE:
                listener.job.cancel()
        for executor in self._lanes.values():
            executor.shutdown()
        self._listeners.clear()

    def _run(self, ticket: int, work: Callable[[Job], object], job: Job) -> None:
        """On a worker thread."""
        try:
            job.check()
            self._arrived.emit(ticket, _Done(work(job)))
        except Cancelled:
            self._arrived.emit(ticket, None)
        except Exception as error:
            self._arrived.emit(ticket, describe_failure(error))

    def _deliver(self, ticket: int, message: Progress | _Done | str | None) -> None:
        listener = self._listeners.get(ticket)
        if listener is None:
            return
        if listener.owner is not None and not isValid(listener.owner):
            self._listeners.pop(ticket).job.cancel()
            return
        if isinstance(message, Progress):
            if listener.on_progress:
                listener.on_progress(message)
            return
        del self._listeners[ticket]
        if isinstance(message, _Done):
            listener.on_done(message.value)
        elif isinstance(message, str):
            listener.on_failed(message)
        elif listener.on_cancelled:
            listener.on_cancelled()
