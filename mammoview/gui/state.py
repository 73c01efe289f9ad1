"""What the window shows, as plain values."""

from dataclasses import dataclass, field
from functools import cached_property

from mammoview.arrays import Doubles
from mammoview.exams.loading import LoadedExam
from mammoview.exams.model import Exam, Slot
from mammoview.hanging.overlay import OPACITY
from mammoview.hanging.shelf import Pictures, as_loaded
from mammoview.hanging.steps import Cell
from mammoview.jobs.job import Progress
from mammoview.scoring.result import Finding, Heatmap, Links, MapKind, Result

WITHHELD = "AI withheld"


@dataclass(frozen=True)
class OverlayChoice:
    kind: MapKind = MapKind.GRADCAM
    findings: bool = True
    hidden: bool = False
    """Hides the map and the findings."""
    opacity: float = OPACITY


@dataclass(frozen=True, eq=False)
class Display:
    """One exam with its own pixels and result. Widgets draw from this alone, so none mixes two."""

    exam: Exam
    prior: Exam | None = None
    pictures: Pictures = field(default_factory=dict)
    progress: Progress | None = None
    result: Result | None = None
    failure: str = ""
    withheld: bool = False
    """In a blinded read. Nothing else about the AI is then set."""
    scores_hidden: bool = False
    links: Links | None = None
    links_asked: bool = False
    pointer: tuple[Slot, Doubles] | None = None
    """Where the reader points, in that file's pixels."""

    @cached_property
    def loaded(self) -> LoadedExam | None:
        return as_loaded(self.exam, self.pictures)

    def exam_of(self, cell: Cell) -> Exam:
        return self.prior if cell.is_prior and self.prior else self.exam

    def heatmap(self, slot: Slot, kind: MapKind) -> Heatmap | None:
        if kind is MapKind.LINKS and self.links and self.pointer:
            return self.links.maps_from(*self.pointer).get((slot, kind))
        return self.result.maps.get((slot, kind)) if self.result else None

    def findings(self, slot: Slot) -> list[Finding]:
        return self.result.findings_on(slot) if self.result else []

    @property
    def can_be_scored(self) -> bool:
        return self.loaded is not None and not (self.result or self.progress)

    @property
    def ai_status(self) -> str:
        """Why there is no result; empty when there is one."""
        if self.result:
            return ""
        if self.withheld:
            return WITHHELD
        if self.failure:
            return "AI failed"
        return "AI running…" if self.progress else "AI not run"
