"""A job whose progress goes to standard error, and which Ctrl+C cancels."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from mammoview.jobs.job import Cancelled, Job, Progress


@contextmanager
def job_on_terminal() -> Iterator[Job]:
    with tqdm(bar_format="{desc}", delay=0.5) as line:

        def show(progress: Progress) -> None:
            line.set_description_str(str(progress), refresh=False)
            line.update()

        job = Job(show)
        usual = signal.signal(signal.SIGINT, lambda *_: job.cancel())
        try:
            yield job
        except Cancelled:
            raise KeyboardInterrupt from None
        finally:
            signal.signal(signal.SIGINT, usual)
