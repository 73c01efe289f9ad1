"""What is stored about a reading, as plain values."""

from dataclasses import dataclass
from datetime import datetime

from mammoview.errors import MammoViewError
from mammoview.exams.model import Exam, Side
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


@dataclass(frozen=True)
class Decision:
    """A reader's answers. None is an answer not given."""

    birads_right: str | None = None
    birads_left: str | None = None
    recall: bool | None = None
    score: int | None = None
    comment: str = ""

    def check_complete(self, exam: Exam) -> None:
        for side, category in ((Side.RIGHT, self.birads_right), (Side.LEFT, self.birads_left)):
            if category not in BIRADS and (category is not None or side in exam.sides):
                raise MammoViewError(
                    f"Choose a BI-RADS category for the {side.name.lower()} breast."
                )
        if self.recall is None:
            raise MammoViewError("Choose whether to recall.")
        if self.score is None or not 0 <= self.score <= 100:
            raise MammoViewError("Give a score from 0 to 100.")


@dataclass(frozen=True)
class AiShown:
    """An AI result that was on screen during a reading."""

    result_key: str
    bundle_ids: tuple[str, str]
    scores: Scores
    outputs: tuple[str, ...]
    """`scores`, `findings` and the kinds of map."""


@dataclass(frozen=True)
class Reading:
    reader: str
    revision: int
    decision: Decision
    seconds: float
    ai_shown: tuple[AiShown, ...]
    saved_at: datetime
