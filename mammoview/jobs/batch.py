"""Batch scoring, for the File menu, the command line and Python alike."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mammoview.errors import BundleError, MammoViewError
from mammoview.exams.indexing import index_paths
from mammoview.exams.model import Exam, Index
from mammoview.export.names import FileNames
from mammoview.export.scores import COLUMNS, ScoredExam, exam_row, unreadable_file_row, write_maps
from mammoview.files import check_writable
from mammoview.jobs.job import Cancelled, Job, Progress, describe_failure
from mammoview.jobs.scoring import ScoringService
from mammoview.tables import write_csv


@dataclass(frozen=True)
class BatchRequest:
    paths: tuple[Path, ...]
    out: Path
    maps: Path | None = None
    spacing_mm: float | None = None


@dataclass(frozen=True)
class BatchSummary:
    out: Path
    scored: int
    failures: tuple[tuple[str, str], ...]
    """The exam or file, and the reason."""
    not_reached: int
    """Exams left when the batch was cancelled."""

    def __str__(self) -> str:
        cancelled = f", {self.not_reached} cancelled" if self.not_reached else ""
        return f"{self.scored} scored, {len(self.failures)} failed{cancelled}. Saved in {self.out}"


def score_each(exams: Iterable[Exam], service: ScoringService, job: Job) -> Iterator[ScoredExam]:
    """An exam that fails gives its reason, and the rest go on."""
    for exam in exams:
        job.check()
        try:
            scored = ScoredExam(exam, service.score_files(exam, job.part()))
        except BundleError:
            raise  # no exam can succeed
        except Exception as error:
            scored = ScoredExam(exam, None, describe_failure(error))
        yield scored


def run_batch(request: BatchRequest, service: ScoringService, job: Job) -> BatchSummary:
    """Write a row for every exam and unreadable file. Cancelling keeps the rows already scored."""
    check_writable(request.out)
    if request.maps:
        check_writable(request.maps / "maps.npz")
    index = index_paths(request.paths, job.counter("Finding exams"))
    _check_has_work(index, request.out, request.paths)
    exams = service.as_remembered([exam.with_spacing(request.spacing_mm) for exam in index.exams])
    unreadable = [unreadable_file_row(file) for file in index.skipped if file.failed]
    rows, names, pace = [], FileNames(), _Pace()
    failed = len(unreadable)
    try:
        job.report(Progress("Scoring", 0, len(exams), failed))
        for scored in score_each(exams, service, job):
            if request.maps:
                scored = _with_maps_written(
                    scored, request.maps / f"{names.take(scored.exam.exam_id)}.npz"
                )
            rows.append(exam_row(scored))
            failed += scored.result is None
            left = pace.seconds_left(len(exams) - len(rows))
            job.report(Progress("Scoring", len(rows), len(exams), failed, left))
    except Cancelled:
        if not rows:
            raise
    cancelled = [
        exam_row(ScoredExam(exam, None, "The batch was cancelled before this exam."))
        for exam in exams[len(rows) :]
    ]
    write_csv(request.out, COLUMNS, rows + cancelled + unreadable)
    failures = [row for row in rows + unreadable if row["status"] == "failed"]
    return BatchSummary(
        out=request.out,
        scored=len(rows) + len(unreadable) - len(failures),
        failures=tuple((str(row["exam_id"]), str(row["reason"])) for row in failures),
        not_reached=len(cancelled),
    )


def _with_maps_written(scored: ScoredExam, path: Path) -> ScoredExam:
    try:
        if scored.result:
            write_maps(scored.result, path)
    except OSError as error:
        return ScoredExam(scored.exam, None, f"The maps cannot be saved. {describe_failure(error)}")
    return scored


def _check_has_work(index: Index, out: Path, paths: Sequence[Path]) -> None:
    sources = {*(path.resolve() for path in paths), *index.manifests}
    sources.update(image.path for exam in index.exams for image in exam.images)
    if out.resolve() in sources:
        raise MammoViewError(f"{out} is one of the inputs. Choose another name for the results.")
    if not index.exams and not any(file.failed for file in index.skipped):
        raise MammoViewError("No mammograms were found.")


class _Pace:
    """Time left, from the exams after the first, which also pays for loading the networks."""

    def __init__(self) -> None:
        self._started = 0.0
        self._timed = -1

    def seconds_left(self, exams_left: int) -> float | None:
        """Call once after each exam."""
        self._timed += 1
        if self._timed == 0:
            self._started = time.monotonic()
            return None
        return exams_left * (time.monotonic() - self._started) / self._timed
