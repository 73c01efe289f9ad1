"""Sending a study to its readers and taking their results back, for the window and the command."""

from collections.abc import Sequence
from pathlib import Path

from mammoview.errors import MammoViewError, explain
from mammoview.export.names import FileNames
from mammoview.jobs.job import Job
from mammoview.studies.coordinator import Coordinator
from mammoview.studies.packages import write_package
from mammoview.studies.returns import merge_results


def write_packages(
    coordinator: Coordinator, readers: Sequence[str] | None, folder: Path, job: Job
) -> list[Path]:
    """For those readers, or for all."""
    names, written = FileNames(), []
    paths = {
        reader: folder / f"{names.take(reader)}.mammostudy" for reader in coordinator.study.readers
    }
    for reader in readers or paths:
        coordinator.study.brief(reader)
        write_package(coordinator, reader, paths[reader], job.counter(f"Packing for {reader}"))
        written.append(paths[reader])
    return written


def merge_each(coordinator: Coordinator, paths: Sequence[Path]) -> list[tuple[str, bool]]:
    """What became of each file, and whether it was refused. One refusal does not stop the rest."""
    outcomes = []
    for path in paths:
        try:
            reader, count = merge_results(coordinator, path)
            outcomes.append((f"New answers from {reader}: {count}", False))
        except (MammoViewError, OSError) as error:
            outcomes.append((explain(error), True))
    return outcomes
