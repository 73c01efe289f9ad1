"""Whose turn it is on the networks."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Turns:
    """A lock for which urgent work, the exam on screen, goes first."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._is_taken = False
        self._urgent_waiting = 0

    @contextmanager
    def taken(self, urgent: bool, check: Callable[[], None] = lambda: None) -> Iterator[None]:
        """`check` can raise, to give up waiting."""
        self._take(urgent, check)
        try:
            yield
        finally:
            self._release()

    def give_way(self) -> None:
        """For a holder that is not urgent, between two steps of its work."""
        if self._urgent_waiting:
            self._release()
            self._take(False, lambda: None)

    def _take(self, urgent: bool, check: Callable[[], None]) -> None:
        with self._changed:
            self._urgent_waiting += urgent
            try:
                while self._is_taken or (self._urgent_waiting and not urgent):
                    check()
                    self._changed.wait(0.05)
            finally:
                self._urgent_waiting -= urgent
            self._is_taken = True

    def _release(self) -> None:
        with self._changed:
            self._is_taken = False
            self._changed.notify_all()
