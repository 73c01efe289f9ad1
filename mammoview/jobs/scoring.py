"""Scoring exams once: from the store where possible, otherwise with the networks."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from mammoview.errors import ImageError, StoreError
from mammoview.exams.loading import LoadedExam, load_exam
from mammoview.exams.model import Exam, Slot
from mammoview.exams.pixels import file_digest
from mammoview.jobs.job import Job, Progress
from mammoview.jobs.turns import Turns
from mammoview.scoring.inputs import Inputs, prepare_inputs
from mammoview.scoring.models import Models
from mammoview.scoring.result import Links, Result, listing_key, result_key
from mammoview.store.corrections import stored_corrections
from mammoview.store.database import Database
from mammoview.store.results import listed_scores, save_listed_score, save_result, stored_result

if TYPE_CHECKING:
    from mammoview.scoring.scorer import Scorer


class ScoringService:
    """Shared by the viewer and batches. Safe on any thread; the networks take turns."""

    def __init__(self, models: Models, database: Database | None) -> None:
        self.models, self.database = models, database
        self._scorer: Scorer | None = None
        self._turns = Turns()

    @property
    def device(self) -> str | None:
        """None until the networks have been needed."""
        return str(self._scorer.device) if self._scorer else None

    def as_remembered(self, exams: Sequence[Exam]) -> tuple[Exam, ...]:
        """The exams with what the user has set for their images."""
        return stored_corrections(self.database).apply(exams) if self.database else tuple(exams)

    def listed_scores(self, exams: Sequence[Exam]) -> list[float | None]:
        """Each exam's stored score, if its files have not been touched since. No file is read."""
        if self.database is None:
            return [None] * len(exams)
        return listed_scores(self.database, [listing_key(exam, self.models) for exam in exams])

    def stored(self, loaded: LoadedExam) -> Result | None:
        digests = {slot: image.digest for slot, image in loaded.images.items()}
        return None if loaded.errors else self._look_up(loaded.exam, digests)

    def read_files(self, exam: Exam) -> Result | Inputs:
        """All of scoring that needs no network. A stored result saves decoding."""
        if self.database:
            with suppress(OSError, ImageError):  # decoding says what is wrong with the file
                digests = {slot: file_digest(image) for slot, image in exam.slots.items()}
                if result := self._look_up(exam, digests):
                    return result
        return prepare_inputs(load_exam(exam).all_images(), self.models)

    def finish(self, exam: Exam, read: Result | Inputs, job: Job, urgent: bool = False) -> Result:
        if isinstance(read, Result):
            return read
        count = job.counter("Scoring")

        def on_step(done: int, total: int) -> None:
            if not urgent:
                self._turns.give_way()
            count(done, total)

        with self._networks(job, urgent) as scorer:
            if stored := self._look_up(exam, read.digests):  # by whoever had the turn before
                return stored
            result = scorer.result(read, result_key(exam, read.digests, self.models), on_step)
            if self.database:
                try:
                    save_result(self.database, result, listing_key(exam, self.models))
                except StoreError as error:
                    note = f"Not stored. {error}".replace(f" {self.database.path}", "")
                    return replace(result, warnings=(*result.warnings, note))
        return result

    def score(self, loaded: LoadedExam, job: Job, urgent: bool = True) -> Result:
        return self.finish(
            loaded.exam, prepare_inputs(loaded.all_images(), self.models), job, urgent
        )

    def score_files(self, exam: Exam, job: Job) -> Result:
        return self.finish(exam, self.read_files(exam), job)

    def links(self, loaded: LoadedExam, job: Job) -> Links | None:
        inputs = prepare_inputs(loaded.all_images(), self.models)
        with self._networks(job, urgent=True) as scorer:
            return scorer.links(inputs)

    def _look_up(self, exam: Exam, digests: Mapping[Slot, str]) -> Result | None:
        if self.database is None:
            return None
        if result := stored_result(self.database, result_key(exam, digests, self.models)):
            with suppress(StoreError):  # the worklist only goes without this score
                save_listed_score(
                    self.database, listing_key(exam, self.models), result.scores.score
                )
        return result

    @contextmanager
    def _networks(self, job: Job, urgent: bool) -> Iterator["Scorer"]:
        with self._turns.taken(urgent, job.check_cancelled):
            job.check()
            if self._scorer is None:
                job.report(Progress("Loading the networks"))
                from mammoview.scoring.scorer import Scorer  # loads torch

                self._scorer = Scorer(self.models)
            yield self._scorer
