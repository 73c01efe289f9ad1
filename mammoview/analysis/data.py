"""What an analysis is given. Ids are text, and a higher rating is the more suspicious."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from mammoview.errors import MammoViewError


class AnalysisError(MammoViewError):
    """These reads cannot be analysed in this way."""


@dataclass(frozen=True, slots=True)
class Assignment:
    """A read that was planned."""

    reader: str
    modality: str
    case: str


@dataclass(frozen=True, slots=True)
class Read:
    reader: str
    modality: str
    case: str
    """The unit of analysis: an exam, or a breast."""
    truth: bool
    rating: float | None
    """None for a read that is missing."""
    cluster: str | None = None
    """The woman, whose cases are resampled together."""
    recall: bool | None = None
    seconds: float | None = None


@dataclass(frozen=True, slots=True)
class Lesion:
    case: str
    lesion: str
    weight: float = 1.0
    """Relative to the case's other lesions."""


@dataclass(frozen=True, slots=True)
class Mark:
    """A marked place in one of the reads. Of several marks on a lesion the highest counts."""

    reader: str
    modality: str
    case: str
    rating: float
    lesion: str | None = None
    """The lesion that it hit; None for a false mark."""


@dataclass(frozen=True)
class StudyData:
    reads: Sequence[Read]
    planned: Sequence[Assignment] | None = None
    """Without it, missing reads are inferred from the pattern of the others."""
    marks: Sequence[Mark] = ()
    lesions: Sequence[Lesion] = ()
    """With them the wAFROC area is analysed. Every positive case needs at least one."""
    ai_scores: Mapping[str, float] = field(default_factory=dict)
    """The standalone AI's score by case. Leave out a case on which it failed."""
    notes: Sequence[str] = ()
    """What the reader of a report should know about where these data came from."""
