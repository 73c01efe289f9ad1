"""Progress and cancellation for work on another thread."""

import logging
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from mammoview.errors import MammoViewError, explain

_log = logging.getLogger(__name__)


class Cancelled(BaseException):
    """Ends a job. Like KeyboardInterrupt, it passes handlers that turn errors into failed rows."""


@dataclass(frozen=True)
class Progress:
    activity: str
    done: int = 0
    total: int = 0
    """0 while the amount of work is unknown."""
    failed: int = 0
    seconds_left: float | None = None

    def __str__(self) -> str:
        parts = [f"{self.activity}: {self.done} of {self.total}" if self.total else self.activity]
        if self.failed:
            parts.append(f"{self.failed} failed")
        if self.seconds_left is not None:
            parts.append(f"about {timedelta(seconds=round(self.seconds_left))} left")
        return ", ".join(parts)


class Job:
    """Handed to the work, which reports through it. `cancel` is safe on any thread."""

    def __init__(self, on_progress: Callable[[Progress], None] | None = None) -> None:
        self._on_progress = on_progress
        self._cancelled = threading.Event()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def cancel(self) -> None:
        self._cancelled.set()

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    def report(self, progress: Progress) -> None:
        """Pass on progress, or raise Cancelled."""
        self.check()
        if self._on_progress:
            self._on_progress(progress)

    def counter(self, activity: str) -> Callable[[int, int], None]:
        """A callback for work that counts its steps. It reports at most 20 times a second."""
        reported_at = 0.0

        def count(done: int, total: int) -> None:
            nonlocal reported_at
            self.check()
            if time.monotonic() - reported_at > 0.05:
                reported_at = time.monotonic()
                self.report(Progress(activity, done, total))

        return count

    def part(self) -> "Job":
        """A job that is cancelled with this one and reports nothing."""
        part = Job()
        part._cancelled = self._cancelled
        return part


def describe_failure(error: BaseException) -> str:
    """A sentence for the user. A fault is logged without its text, which may name a patient."""
    if not isinstance(error, MammoViewError | OSError):
        stack = "".join(traceback.format_tb(error.__traceback__))
        _log.error("%s\n%s", type(error).__name__, stack)
    return explain(error)
