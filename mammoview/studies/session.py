"""A signed-in reader's way through a study. It gives out one task at a time, and nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from mammoview.errors import MammoViewError
from mammoview.exams.model import Exam, Side
from mammoview.scoring.result import Result
from mammoview.store import studies as store
from mammoview.store.drafts import drafts_of, drop_draft, save_draft
from mammoview.store.records import BIRADS, Decision, Draft
from mammoview.store.studies import Answer, Event
from mammoview.studies.protocol import AIDED
from mammoview.studies.records import Brief, Task
from mammoview.studies.study import Study

CATEGORIES = {code: name for code, name in BIRADS.items() if code not in ("0", "6")}
"""A study asks for an opinion, which neither "incomplete" nor "known cancer" is."""


@dataclass(frozen=True)
class Standing:
    """How far a reader is."""

    done: int
    total: int
    task: Task | None
    """None at the end."""
    opens_at: datetime | None = None
    """While the washout lasts."""

    def __str__(self) -> str:
        washout = (
            f"; washout until {self.opens_at.astimezone():%Y-%m-%d %H:%M}" if self.opens_at else ""
        )
        return f"{self.done} of {self.total} reads{washout}"


@dataclass(frozen=True, eq=False)
class Turn:
    task: Task
    title: str
    exam: Exam
    ai: Result | None
    """Never set in an unaided read."""
    start: Draft
    unaided: Decision | None
    """In the second half of a sequential read."""
    upcoming: tuple[Exam, ...]


def now() -> datetime:
    return datetime.now(UTC)


def standing(brief: Brief, answers: Sequence[Answer]) -> Standing:
    given = {(each.case_id, each.modality) for each in answers}
    left = [task for task in brief.tasks if (task.case, task.modality) not in given]
    task = left[0] if left else None
    opens_at = washout_end(brief, answers) if task and task.sitting == 2 else None
    is_waiting = opens_at is not None and now() < opens_at
    return Standing(
        len(brief.tasks) - len(left), len(brief.tasks), task, opens_at if is_waiting else None
    )


def washout_end(brief: Brief, answers: Sequence[Answer]) -> datetime | None:
    """Counted from the first sitting's last answer."""
    first = {(task.case, task.modality) for task in brief.tasks if task.sitting == 1}
    times = [
        datetime.fromisoformat(e.saved_at) for e in answers if (e.case_id, e.modality) in first
    ]
    return max(times) + timedelta(days=brief.washout_days) if times else None


def check_answer(brief: Brief, exam: Exam, decision: Decision) -> None:
    for side, score in zip(Side, decision.breast_scores, strict=True):
        if (
            brief.unit == "breast"
            and side in exam.sides
            and not (score is not None and 0 <= score <= 100)
        ):
            raise MammoViewError(f"Give the {side.name.lower()} breast a score from 0 to 100.")
    decision.check_complete(exam)
    if not {decision.birads_right, decision.birads_left} <= {None, *CATEGORIES}:
        raise MammoViewError("A study takes BI-RADS 1 to 5.")
    if not {mark.image for mark in decision.marks} <= {image.key for image in exam.images}:
        raise MammoViewError("A mark is on an image of another case.")
    if brief.asks_for_marks and decision.recall and not any(m.is_finding for m in decision.marks):
        raise MammoViewError("Mark the place that you recall for.")
    for question in brief.questions:
        if question.choices and dict(decision.answers).get(question.text) not in question.choices:
            raise MammoViewError(f"Answer: {question.text}")


class Session:
    """Slow calls, from one thread at a time."""

    def __init__(self, study: Study, reader: str, password: str) -> None:
        self.brief = study.brief(reader)
        study.check_password(reader, password)
        self._study, self._reader = study, reader
        self._unwritten: list[Event] = []
        with study.database.transaction() as session:
            key = store.document(session, "key")
        self.is_away = key is None
        """Whether the study came in a package."""
        if key and not key["is_confirmed"]:
            raise MammoViewError("The coordinator has not yet checked the images for text.")

    def standing(self) -> Standing:
        return standing(self.brief, self._answers())

    def turn(self) -> Turn | None:
        """None at the end, and while the washout lasts."""
        study, answers = self._study, self._answers()
        place = standing(self.brief, answers)
        if (task := place.task) is None or place.opens_at:
            return None
        case = study.case(task.case)
        exam = case.exam(study.images, task.modality)
        (start,) = drafts_of(study.database, [exam], self._reader)
        unaided = None
        if self.brief.is_sequential and task.modality == AIDED:
            unaided = next(each for each in answers if each.case_id == task.case)
            seen = (image.key for image in exam.images if image.label not in unaided.unseen)
            start = start or Draft(unaided.decision, seen=tuple(seen))
        later = dict.fromkeys(each.case for each in self.brief.tasks[place.done :][:4])
        return Turn(
            task=task,
            title=self._title(task),
            exam=exam,
            ai=case.ai.result if case.ai and task.modality == AIDED else None,
            start=start or Draft(Decision()),
            unaided=unaided.decision if unaided else None,
            upcoming=tuple(study.case(each).exam(study.images) for each in list(later)[1:3]),
        )

    def answer(self, turn: Turn, draft: Draft) -> None:
        """On disk, and locked, when this returns."""
        task = turn.task
        check_answer(self.brief, turn.exam, draft.decision)
        unseen = tuple(image.label for image in draft.unseen(turn.exam))
        saved_at = now().astimezone().isoformat(timespec="milliseconds")
        answer = Answer(
            self._reader, task.case, task.modality, draft.decision, draft.seconds, unseen, saved_at
        )
        with self._study.database.transaction(writing=True) as session:
            place = standing(self.brief, store.answers(session, self._reader))
            if place.task != task or place.opens_at:
                raise MammoViewError(
                    "This case has been answered in another window. Sign in again."
                )
            store.append(
                session,
                [
                    *self._unwritten,
                    answer,
                    Event(self._reader, f"saved {task.modality}", task.case),
                ],
            )
            drop_draft(session, turn.exam, self._reader)
        self._unwritten.clear()

    def keep_draft(self, turn: Turn, draft: Draft) -> None:
        save_draft(self._study.database, turn.exam, self._reader, replace(draft, ai_shown=()))

    def log(self, what: str, case: str, at: str) -> None:
        """An event that cannot be written now goes with the next one, or with the next answer."""
        self._unwritten.append(Event(self._reader, what, case, at))
        self._study.log(*self._unwritten)
        self._unwritten.clear()

    def records(self) -> tuple[list[Answer], list[Event]]:
        """The reader's own."""
        with self._study.database.transaction() as session:
            return store.answers(session, self._reader), store.events(session, self._reader)

    def _answers(self) -> list[Answer]:
        with self._study.database.transaction() as session:
            return store.answers(session, self._reader)

    def _title(self, task: Task) -> str:
        alike = (
            e for e in self.brief.tasks if (e.practice, e.sitting) == (task.practice, task.sitting)
        )
        cases = list(dict.fromkeys(each.case for each in alike))
        name = "Practice case" if task.practice else "Case"
        aid = "with AI" if task.modality == AIDED else "without AI"
        return f"{name} {cases.index(task.case) + 1} of {len(cases)}, {aid}"
