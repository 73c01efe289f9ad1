"""Progress and cancellation for work on another thread."""

import logging
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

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
    per_second: float | None = None
    news: tuple[Any, ...] = ()
    """What has been finished since the last report."""

    def __str__(self) -> str:
        parts = [f"{self.activity}: {self.done} of {self.total}" if self.total else self.activity]
        if self.failed:
            parts.append(f"{self.failed} failed")
        if self.per_second:
            left = timedelta(seconds=round((self.total - self.done) / self.per_second))
            parts += [f"{60 * self.per_second:.0f} a minute", f"about {left} left"]
        return ", ".join(parts)


class Job:
    """Handed to the work, which reports through it. `cancel` and `pause` are safe on any thread."""

    def __init__(self, on_progress: Callable[[Progress], None] | None = None) -> None:
        self._on_progress = on_progress
        self._cancelled = threading.Event()
        self._running = threading.Event()
        self._running.set()
        self.paused_seconds = 0.0

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def cancel(self) -> None:
        self._cancelled.set()
        self._running.set()

    def pause(self, paused: bool) -> None:
        (self._running.clear if paused and not self.cancelled else self._running.set)()

    def check(self) -> None:
        """Wait while the job is paused, and raise Cancelled once it is cancelled."""
        if not self._running.is_set():
            started = time.monotonic()
            self._running.wait()
            self.paused_seconds += time.monotonic() - started
        self.check_cancelled()

    def check_cancelled(self) -> None:
        if self.cancelled:
            raise Cancelled

    def report(self, progress: Progress) -> None:
        """Pass on progress, or raise Cancelled."""
        if self._on_progress:
            self._on_progress(progress)
        self.check()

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
        """A job that is cancelled with this one, but never paused, and reports nothing."""
        part = Job()
        part._cancelled = self._cancelled
        return part


def describe_failure(error: BaseException) -> str:
    """A sentence for the user. A fault is logged without its text, which may name a patient."""
    if not isinstance(error, MammoViewError | OSError):
        stack = "".join(traceback.format_tb(error.__traceback__))
        _log.error("%s\n%s", type(error).__name__, stack)
    return explain(error)
