"""Scoring exams once: from the store where possible, otherwise with the networks."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from mammoview.errors import ImageError, StoreError
from mammoview.exams.loading import LoadedExam, load_exam
from mammoview.exams.model import Exam, Slot
from mammoview.exams.orientation import Basis
from mammoview.exams.pixels import file_digest
from mammoview.jobs.job import Job, Progress
from mammoview.scoring.models import Models
from mammoview.scoring.result import Links, Result, listing_key, result_key
from mammoview.store.corrections import stored_corrections
from mammoview.store.database import Database
from mammoview.store.results import listed_scores, save_listed_score, save_result, stored_result

if TYPE_CHECKING:
    from mammoview.scoring.scorer import Scorer

_DOUBTFUL = (Basis.CONTRADICTED, Basis.UNKNOWN)


class ScoringService:
    """Shared by the viewer and batches. Safe on any thread; the networks take turns."""

    def __init__(self, models: Models, database: Database | None) -> None:
        self.models = models
        self._database = database
        self._scorer: Scorer | None = None
        self._turn = threading.Lock()

    @property
    def device(self) -> str | None:
        """None until the networks have been needed."""
        return str(self._scorer.device) if self._scorer else None

    def as_remembered(self, exams: Sequence[Exam]) -> tuple[Exam, ...]:
        """The exams with what the user has set for their images."""
        return stored_corrections(self._database).apply(exams) if self._database else tuple(exams)

    def listed_scores(self, exams: Sequence[Exam]) -> list[float | None]:
        """Each exam's stored score, if its files have not been touched since. No file is read."""
        if self._database is None:
            return [None] * len(exams)
        return listed_scores(self._database, [listing_key(exam, self.models) for exam in exams])

    def stored(self, loaded: LoadedExam) -> Result | None:
        return None if loaded.errors else self._look_up(loaded.exam, _digests(loaded))

    def score_files(self, exam: Exam, job: Job) -> Result:
        """Score an exam that is not decoded yet; a stored result saves decoding it."""
        with suppress(OSError, ImageError):  # decoding says what is wrong with the file
            digests = {slot: file_digest(image) for slot, image in exam.slots.items()}
            if result := self._look_up(exam, digests):
                return result
        return self.score(load_exam(exam), job)

    def score(self, loaded: LoadedExam, job: Job) -> Result:
        images = loaded.all_images()
        with self._networks(job) as scorer:
            if stored := self.stored(loaded):  # by whoever had the turn before
                return stored
            outcome = scorer.run(images, job.counter("Scoring"))
        warnings = [
            f"{slot}: {image.orientation.basis.value}."
            for slot, image in images.items()
            if image.orientation.basis in _DOUBTFUL
        ]
        warnings += [
            f"The {side.name.lower()} breast has the DenseNet's score alone, not calibrated."
            for side, (transformer, _) in outcome.breasts.items()
            if transformer is None
        ]
        result = Result(
            key=result_key(loaded.exam, _digests(loaded), self.models),
            scores=scorer.scores(outcome),
            maps=outcome.maps,
            findings=outcome.findings,
            bundle_ids=self.models.ids,
            device=outcome.device,
            warnings=tuple(warnings),
        )
        if self._database:
            try:
                save_result(self._database, result)
            except StoreError as error:
                return replace(result, warnings=(*result.warnings, f"Not stored. {error}"))
            self._list(loaded.exam, result)
        return result

    def links(self, loaded: LoadedExam, job: Job) -> Links | None:
        with self._networks(job) as scorer:
            return scorer.links(loaded.all_images())

    def _look_up(self, exam: Exam, digests: Mapping[Slot, str]) -> Result | None:
        key = result_key(exam, digests, self.models)
        result = stored_result(self._database, key) if self._database else None
        if result:
            self._list(exam, result)
        return result

    def _list(self, exam: Exam, result: Result) -> None:
        assert self._database
        with suppress(StoreError):  # the worklist only goes without this score
            save_listed_score(self._database, listing_key(exam, self.models), result.scores.score)

    @contextmanager
    def _networks(self, job: Job) -> Iterator["Scorer"]:
        with self._turn:
            job.check()
            if self._scorer is None:
                job.report(Progress("Loading the networks"))
                from mammoview.scoring.scorer import Scorer  # loads torch

                self._scorer = Scorer(self.models)
            yield self._scorer


def _digests(loaded: LoadedExam) -> dict[Slot, str]:
    return {slot: image.digest for slot, image in loaded.images.items()}
