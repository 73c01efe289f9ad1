"""Scoring on a Dask cluster, or on every local GPU. The workers must see the files' paths."""

import multiprocessing
import os
import threading
from collections.abc import Iterable
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any

from mammoview.errors import BundleError, FatalError, ImageError, MammoViewError
from mammoview.exams.model import Exam
from mammoview.jobs.decoders import Decoders, decoded
from mammoview.jobs.engines import Results, in_order
from mammoview.jobs.job import Job
from mammoview.jobs.scoring import ScoringService
from mammoview.scoring.models import Models
from mammoview.scoring.result import Result

try:
    import distributed
except ImportError as error:
    raise MammoViewError('This needs Dask: pip install "mammoview[cluster]".') from error

ALL_GPUS = "gpus"
# Enough for workers that join later, as they do under a queueing system.
_EXAMS_AHEAD = 1024
_loading = threading.Lock()


def on_cluster(scheduler: str, exams: Iterable[Exam], service: ScoringService, job: Job) -> Results:
    """`scheduler` is an address or `ALL_GPUS`. The workers do not use the database."""
    folders, ids = (
        tuple(each.folder.absolute() for each in service.models.bundles),
        service.models.ids,
    )

    def finish(_: Exam, future: Any) -> Result:
        try:
            result: Result = future.result()
        except distributed.KilledWorker as error:
            raise ImageError("The exam crashed every worker that tried it.") from error
        except distributed.client.FutureCancelledError as error:
            raise LostCluster from error
        return result

    with ExitStack() as stack:
        address = stack.enter_context(_local_gpus()) if scheduler == ALL_GPUS else scheduler
        try:
            client: Any = stack.enter_context(distributed.Client(address, set_as_default=False))
        except (OSError, ValueError, TypeError) as error:
            raise MammoViewError(f"The scheduler {scheduler} cannot be reached: {error}") from error

        def submit(exam: Exam) -> Any:
            if client.status != "running":
                raise LostCluster
            return client.submit(_score, Exam("", "", exam.images), folders, ids, pure=False)

        yield from in_order(exams, submit, finish, _EXAMS_AHEAD, job)


class LostCluster(FatalError):
    def __str__(self) -> str:
        return "The scheduler has gone. Run the command again to go on from here."


def _local_gpus() -> Any:
    from mammoview.scoring.device import gpu_count  # loads torch

    if not (count := gpu_count()):
        raise MammoViewError("This machine has no CUDA GPU.")
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(count)))).split(",")
    local = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    workers = {
        name: {
            "cls": distributed.Nanny,
            "options": local
            | {"nthreads": 3, "memory_limit": 0, "env": {"CUDA_VISIBLE_DEVICES": name}},
        }
        for name in visible[:count]
    }
    return distributed.SpecCluster(
        workers, {"cls": distributed.Scheduler, "options": local | {"port": 0}}
    )


def _score(exam: Exam, folders: tuple[Path, ...], ids: tuple[str, str]) -> Result:
    """On a worker. Its threads read files side by side and take turns on the networks."""
    with _loading:
        service, decoders = _service(folders, ids)
    return service.finish(exam, decoded(decoders.submit(exam)), Job())


@cache
def _service(folders: tuple[Path, ...], ids: tuple[str, str]) -> tuple[ScoringService, Decoders]:
    """From the same folders if the worker sees them, and else its own active bundles."""
    models = Models.open(*(folder if folder.is_dir() else None for folder in folders))
    if models.ids != ids:
        raise BundleError(f"A worker has the bundles {' and '.join(models.ids)}, not these.")
    # A daemon may have no children, lest they outlive it. Decoders end with their parent.
    multiprocessing.current_process().daemon = False
    service = ScoringService(models, database=None)
    return service, Decoders(service, distributed.get_worker().state.nthreads)
