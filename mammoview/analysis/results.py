"""What an analysis gives."""

import json
import math
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

from mammoview.analysis.data import StudyData
from mammoview.analysis.design import Design
from mammoview.analysis.grid import Grid
from mammoview.analysis.marks import MarkGrid
from mammoview.analysis.plan import Covariance, Endpoint, Method, Plan
from mammoview.stats.inference import Estimate, FTest, NonInferiority
from mammoview.stats.obuchowski_rockette import Components


@dataclass(frozen=True)
class MethodUsed:
    name: str
    kind: Method
    covariance: Covariance | None
    fixed_readers: bool
    fixed_cases: bool


@dataclass(frozen=True)
class Difference:
    """The compared modality less the reference."""

    reference: str
    compared: str
    estimate: Estimate
    readers: dict[str, Estimate]


@dataclass(frozen=True)
class Result:
    """One figure of merit, averaged over readers and compared between modalities."""

    label: str
    method: MethodUsed
    test: FTest | None
    """That all modalities are equal; with U-statistics, that the first two are."""
    means: dict[str, Estimate]
    differences: list[Difference]
    readers: dict[str, dict[str, Estimate]]
    """By modality, then reader."""
    components: Components | None
    notes: list[str]


@dataclass(frozen=True)
class ReadingTime:
    modality: str
    reads: int
    mean: float
    median: float
    lower_quartile: float
    upper_quartile: float


@dataclass(frozen=True)
class Agreement:
    modality: str
    rating_alpha: float | None
    recall_kappa: float | None
    recall_agreement: float | None


@dataclass(frozen=True)
class Changes:
    """Decisions in the compared modality beside the same reader's in the reference."""

    reader: str | None
    """None for all readers together."""
    pairs: int
    positives_gained: int
    negatives_cleared: int
    better: int
    positives_lost: int
    negatives_recalled: int
    worse: int


@dataclass(frozen=True)
class BinormalFit:
    """The figures are None for a reader with no interior ROC point."""

    modality: str
    reader: str
    a: float | None
    b: float | None
    auc: float | None


@dataclass(frozen=True)
class Analysis:
    plan: Plan
    endpoint: Endpoint
    design: Design
    primary: Result
    non_inferiority: NonInferiority | None
    secondary: dict[Endpoint, Result]
    standalone: list[Result]
    """The AI alone against the readers of each modality, unless that is the primary result."""
    reading_times: list[ReadingTime]
    time_comparison: Result | None
    agreement: list[Agreement]
    changes: list[Changes]
    binormal: list[BinormalFit]
    notes: list[str]
    data: StudyData
    grid: Grid
    marks: MarkGrid | None

    @property
    def test(self) -> FTest | None:
        return self.primary.test

    def to_json(self) -> str:
        """Strict JSON. What does not exist is null, as are infinite degrees of freedom."""
        test = self.test or dict.fromkeys(each.name for each in fields(FTest))
        shown = {"test": test, "method": self.primary.method.name} | {
            name: value for name, value in vars(self).items() if name not in _INPUTS
        }
        return strict_json(shown)


_INPUTS = ("data", "grid", "marks")


def strict_json(value: object) -> str:
    return json.dumps(_plain(value), indent=2, allow_nan=False)


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {each.name: _plain(getattr(value, each.name)) for each in fields(value)}
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return None if value == math.inf else value
