"""What is stored about a reading, as plain values."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter

from mammoview.errors import MammoViewError
from mammoview.exams.marks import Mark
from mammoview.exams.model import Exam, Image, Kind, Side
from mammoview.scoring.result import Scores

BIRADS = {
    "0": "Incomplete",
    "1": "Negative",
    "2": "Benign",
    "3": "Probably benign",
    "4": "Suspicious",
    "4A": "Low suspicion",
    "4B": "Moderate suspicion",
    "4C": "High suspicion",
    "5": "Highly suggestive",
    "6": "Known cancer",
}
DENSITIES = {
    "A": "Almost entirely fatty",
    "B": "Scattered",
    "C": "Heterogeneously dense",
    "D": "Extremely dense",
}
T = TypeVar("T")


def reader_key(name: str) -> str:
    """Equal for two spellings of one reader's name."""
    return " ".join(name.casefold().split())


def restored(kind: type[T], stored: object) -> T:
    """A record from the JSON that `asdict` gave."""
    return cast(T, _adapter(cast(Any, kind)).validate_python(stored))


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


@dataclass(frozen=True)
class Decision:
    """A reader's answers. None is an answer not given."""

    birads_right: str | None = None
    birads_left: str | None = None
    recall: bool | None = None
    score: int | None = None
    comment: str = ""
    density: str | None = None
    marks: tuple[Mark, ...] = ()
    answers: tuple[tuple[str, str], ...] = ()
    """To a reader study's extra questions."""
    breast_scores: tuple[int | None, int | None] = (None, None)
    """Right and left, where a reader study asks for them. `score` is then the higher."""

    @property
    def categories(self) -> dict[Side, str | None]:
        return {Side.RIGHT: self.birads_right, Side.LEFT: self.birads_left}

    @property
    def doubts(self) -> list[str]:
        """Answers that contradict each other, which may still be meant."""
        marked = {mark.side for mark in self.marks if mark.is_finding}
        doubts = []
        for side, category in self.categories.items():
            if category == "1" and side in marked:
                doubts.append(f"The {side.name.lower()} breast has a finding and BI-RADS 1.")
            if category and category[0] in "045" and not self.recall:
                doubts.append(
                    f"The {side.name.lower()} breast has BI-RADS {category} and no recall."
                )
        return doubts

    def relabelled(self, exam: Exam) -> "Decision":
        """An image may have been reassigned since it was marked."""
        images = {image.key: image for image in exam.images}
        marks = (
            replace(mark, label=image.label, side=image.laterality)
            if (image := images.get(mark.image))
            else mark
            for mark in self.marks
        )
        return replace(self, marks=tuple(marks))

    def check_complete(self, exam: Exam) -> None:
        for side, category in self.categories.items():
            if category is not None and side not in exam.sides:
                raise MammoViewError(
                    f"Clear the {side.name.lower()} category: that breast has no image."
                )
            if category not in BIRADS and (category is not None or side in exam.sides):
                raise MammoViewError(
                    f"Choose a BI-RADS category for the {side.name.lower()} breast."
                )
        if self.recall is None:
            raise MammoViewError("Choose whether to recall.")
        if self.score is None or not 0 <= self.score <= 100:
            raise MammoViewError("Give a score from 0 to 100.")
        for number, mark in enumerate(self.marks, start=1):
            if mark.is_finding and mark.image not in (image.key for image in exam.images):
                raise MammoViewError(f"Delete finding {number}: its image has left this exam.")
            is_scored = mark.score is not None and 0 <= mark.score <= 100
            if mark.is_finding and not (mark.kind and is_scored):
                raise MammoViewError(
                    f"Give finding {number} on {mark.label} a type and a score from 0 to 100."
                )


@dataclass(frozen=True)
class AiShown:
    """An AI result that was on screen during a reading."""

    result_key: str
    bundle_ids: tuple[str, str]
    scores: Scores
    outputs: tuple[str, ...]
    """`scores`, `findings` and the kinds of map."""


@dataclass(frozen=True)
class Draft:
    """A decision with the record of how it was reached."""

    decision: Decision
    seconds: float = 0.0
    ai_shown: tuple[AiShown, ...] = ()
    seen: tuple[str, ...] = ()
    """The keys of the images that have been on screen."""

    def unseen(self, exam: Exam) -> list[Image]:
        """Tomosynthesis counts, since the decision is made without it."""
        wanted = (each for each in exam.images if each.kind is not Kind.FOR_PROCESSING)
        return [each for each in wanted if each.key not in self.seen]


@dataclass(frozen=True)
class Reading:
    reader: str
    revision: int
    decision: Decision
    seconds: float
    ai_shown: tuple[AiShown, ...]
    unseen: tuple[str, ...]
    """The labels of the diagnostic images that were never on screen."""
    seen: tuple[str, ...]
    images: frozenset[tuple[str, str | None]]
    """The exam's fingerprints then, each with its slot."""
    saved_at: datetime
