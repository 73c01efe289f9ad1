"""Batch scoring, for the File menu and the command line alike."""

import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

import xxhash

from mammoview.errors import MammoViewError
from mammoview.exams.indexing import index_paths
from mammoview.exams.model import Exam, Index, Slot
from mammoview.export import nyu
from mammoview.export.names import FileNames
from mammoview.export.scores import COLUMNS, ScoredExam, exam_row, unreadable_file_row, write_maps
from mammoview.files import check_writable
from mammoview.jobs.engines import Engine, in_processes
from mammoview.jobs.job import Cancelled, Job, Progress, describe_failure
from mammoview.jobs.journal import Journal
from mammoview.jobs.scoring import ScoringService
from mammoview.locations import data_folder
from mammoview.scoring.result import listing_key
from mammoview.tables import Cell, write_csv

Row = Mapping[str, Cell]
_PACE_EXAMS = 200


@dataclass(frozen=True)
class BatchRequest:
    paths: tuple[Path, ...]
    out: Path
    maps: Path | None = None
    spacing_mm: float | None = None
    nyu: Path | None = None
    scheduler: str | None = None
    dicom: Path | None = None


@dataclass(frozen=True, slots=True)
class Outcome:
    """What is kept in memory of an exam's row, or of an unreadable file's."""

    name: str
    exam: Exam | None
    score: Cell
    left: Cell
    right: Cell
    reason: str
    malignant: bool | None

    @classmethod
    def of(cls, row: Row, exam: Exam | None, labels: Mapping[Path, bool]) -> "Outcome":
        known = [labels.get(image.path) for image in exam.images] if exam else [None]
        malignant = True if True in known else None if None in known else False
        score, left, right = (row.get(name) for name in ("score", "left", "right"))
        return cls(
            str(row["exam_id"]), exam, score, left, right, str(row.get("reason", "")), malignant
        )


@dataclass(frozen=True)
class BatchSummary:
    out: Path
    scored: int
    failures: tuple[tuple[str, str], ...]
    """The exam or file, and the reason."""
    not_reached: int
    """Exams left when the batch was cancelled."""
    not_exported: tuple[tuple[str, str], ...] = ()
    """Exams that were scored and have no DICOM results, with the reason."""

    def __str__(self) -> str:
        cancelled = f", {self.not_reached} cancelled" if self.not_reached else ""
        refused = f" ({len(self.not_exported)} without DICOM results)" * bool(self.not_exported)
        counts = f"{self.scored} scored{refused}, {len(self.failures)} failed{cancelled}"
        return f"{counts}. Saved in {self.out}"


def run_batch(request: BatchRequest, service: ScoringService, job: Job) -> BatchSummary:
    """Write a row for every exam and unreadable file. Each `Progress` brings the new `Outcome`s.

    After a kill or a cancellation, the same request goes on from where it stopped.
    """
    targets = [request.out, *(request.nyu / name for name in nyu.NAMES if request.nyu)]
    for target in (*targets, *(each / ".new" for each in (request.maps, request.dicom) if each)):
        check_writable(target)
    index = index_paths(request.paths, job.counter("Finding exams"))
    _check_has_work(index, targets, request.paths)
    exams = service.as_remembered([exam.with_spacing(request.spacing_mm) for exam in index.exams])
    with closing(Journal(request.out, data_folder() / "batches")) as journal:
        batch = _Batch(request, index, exams, service, journal)
        try:
            batch.score(job)
        except Cancelled:
            if not batch.scored:
                raise
        out = batch.write()
    # A cluster's results are in no database, so a second try would have to score all again.
    if not (batch.left or (request.scheduler and batch.failures)):
        journal.path.unlink(missing_ok=True)
    failures, not_exported = tuple(batch.failures), tuple(batch.not_exported)
    return BatchSummary(out, batch.scored, failures, len(batch.left), not_exported)


class _Batch:
    def __init__(
        self,
        request: BatchRequest,
        index: Index,
        exams: Sequence[Exam],
        service: ScoringService,
        journal: Journal,
    ) -> None:
        self._request, self._labels, self._service, self._journal = (
            request,
            index.labels,
            service,
            journal,
        )
        self._unreadable = [unreadable_file_row(file) for file in index.skipped if file.failed]
        self._damaged_folders = {file.path.parent for file in index.skipped if file.failed}
        names = FileNames()
        self._exams = [(exam, names.take(exam.exam_id)) for exam in exams]
        self.scored = 0
        self.failures: list[tuple[str, str]] = []
        self.not_exported: list[tuple[str, str]] = []
        self.left: deque[tuple[Exam, str]] = deque()

    def score(self, job: Job) -> None:
        """Exams that failed in an earlier run are tried again."""
        done = [self._count(row, None) for row in self._unreadable]
        for exam, name in self._exams:
            if (row := self._journal.get(self._key(exam, name))) and not row.get("reason"):
                done.append(self._count(row, exam))
            else:
                self.left.append((exam, name))
        times: deque[float] = deque(maxlen=_PACE_EXAMS)
        job.report(self._progress(done, times))
        with closing(
            self._engine()([exam for exam, _ in self.left], self._service, job)
        ) as results:
            for scored in results:
                exam, name = self.left[0]
                row = exam_row(
                    self._with_dicom_written(self._with_maps_written(scored, name), name)
                )
                self._journal.put(self._key(exam, name), row)
                self.left.popleft()
                times.append(time.monotonic() - job.paused_seconds)
                job.report(self._progress([self._count(row, exam)], times))

    def write(self) -> Path:
        """A cancelled batch leaves an earlier run's files as they are."""
        out = self._request.out
        if is_aside := bool(self.left) and out.exists():
            out = out.with_stem(f"{out.stem}-cancelled")
        rows = (self._with_doubt(exam, row) for exam, row in self._rows())
        write_csv(out, COLUMNS, chain(rows, self._unreadable))
        if self._request.nyu and not is_aside:
            nyu.write_nyu(self._request.nyu, self._rows, self._labels)
        return out

    def _with_doubt(self, exam: Exam, row: Row) -> Row:
        """A file too damaged to name its exam may be the view that an exam lacks."""
        folders = {image.path.parent for image in exam.images}
        if (
            row["status"] == "ok"
            and len(exam.slots) < len(Slot)
            and folders & self._damaged_folders
        ):
            doubt = "An unreadable file in its folder may be one of its views."
            return {**row, "warnings": f"{row['warnings']} {doubt}".strip()}
        return row

    def _rows(self) -> Iterator[tuple[Exam, Row]]:
        for exam, name in self._exams:
            cancelled = ScoredExam(exam, None, "The batch was cancelled before this exam.")
            yield exam, self._journal.get(self._key(exam, name)) or exam_row(cancelled)

    def _key(self, exam: Exam, name: str) -> str:
        """All that decides a row and its maps."""
        labels, request = [image.label for image in exam.images], self._request
        folders = [each and each.absolute() for each in (request.maps, request.dicom)]
        decided = name, exam.patient_id, exam.folder, labels, folders
        text = ascii((listing_key(exam, self._service.models), decided))
        return xxhash.xxh3_128_hexdigest(text.encode())

    def _engine(self) -> Engine:
        if self._request.scheduler is None:
            return in_processes
        from mammoview.jobs.cluster import on_cluster  # Dask is optional

        return partial(on_cluster, self._request.scheduler)

    def _count(self, row: Row, exam: Exam | None) -> Outcome:
        outcome = Outcome.of(row, exam, self._labels)
        if row["status"] == "ok":
            self.scored += 1
            self.not_exported += [(outcome.name, outcome.reason)] if outcome.reason else []
        else:
            self.failures.append((outcome.name, outcome.reason))
        return outcome

    def _progress(self, news: Sequence[Outcome], times: Sequence[float]) -> Progress:
        """The pace leaves out the first exam, which also pays for loading the networks."""
        total, span = len(self._exams), times[-1] - times[0] if times else 0
        rate = (len(times) - 1) / span if span else None
        return Progress(
            "Scoring", total - len(self.left), total, len(self.failures), rate, tuple(news)
        )

    def _with_maps_written(self, scored: ScoredExam, name: str) -> ScoredExam:
        try:
            if scored.result and self._request.maps:
                write_maps(scored.result, self._request.maps / f"{name}.npz")
        except OSError as error:
            reason = f"The maps cannot be saved. {describe_failure(error)}"
            return ScoredExam(scored.exam, None, reason)
        return scored

    def _with_dicom_written(self, scored: ScoredExam, name: str) -> ScoredExam:
        if scored.result and (folder := self._request.dicom):
            from mammoview.export.dicom.writing import write_results  # slow to import

            try:
                write_results(scored.exam, scored.result, self._service.models, folder / name)
            except Exception as error:  # an odd header must not end the batch
                return replace(scored, reason=f"No DICOM results. {describe_failure(error)}")
        return scored


def _check_has_work(index: Index, targets: Sequence[Path], paths: Sequence[Path]) -> None:
    sources = {*(path.resolve() for path in paths), *index.manifests}
    sources.update(image.path for exam in index.exams for image in exam.images)
    for out in targets:
        if out.resolve() in sources:
            raise MammoViewError(
                f"{out} is one of the inputs. Choose another name for the results."
            )
    if not index.exams and not any(file.failed for file in index.skipped):
        raise MammoViewError("No mammograms were found.")
