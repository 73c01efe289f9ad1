"""What the window shows, as plain values."""

import time
from dataclasses import dataclass, field

from mammoview.arrays import Doubles
from mammoview.exams.loading import LoadedExam
from mammoview.exams.model import Exam, Slot
from mammoview.hanging.sampling import Pyramid
from mammoview.jobs.job import Progress
from mammoview.scoring.result import Finding, Heatmap, Links, MapKind, Result
from mammoview.store.records import AiShown, Decision


@dataclass(frozen=True)
class OverlayChoice:
    kind: MapKind = MapKind.GRADCAM
    findings: bool = True
    hidden: bool = False
    """Hides the map and the findings."""
    opacity: float = 0.5


@dataclass(frozen=True, eq=False)
class Display:
    """One exam with its own pixels and result. Widgets draw from this alone, so none mixes two."""

    exam: Exam
    loaded: LoadedExam | None = None
    pyramids: dict[Slot, Pyramid] = field(default_factory=dict)
    progress: Progress | None = None
    result: Result | None = None
    failure: str = ""
    links: Links | None = None
    links_asked: bool = False
    pointer: tuple[Slot, Doubles] | None = None
    """Where the reader points, in that file's pixels."""

    def heatmap(self, slot: Slot, kind: MapKind) -> Heatmap | None:
        if kind is MapKind.LINKS and self.links and self.pointer:
            return self.links.maps_from(*self.pointer).get((slot, kind))
        return self.result.maps.get((slot, kind)) if self.result else None

    def findings(self, slot: Slot) -> list[Finding]:
        found = self.result.findings if self.result else None
        return [each for each in found or () if each.slot is slot]

    @property
    def can_be_scored(self) -> bool:
        return self.loaded is not None and not (self.result or self.progress)

    @property
    def ai_status(self) -> str:
        """Why there is no result; empty when there is one."""
        if self.result:
            return ""
        if self.failure:
            return "AI failed"
        return "AI running…" if self.progress else "AI not run"


@dataclass(eq=False)
class Entry:
    """An exam in the worklist, with the work on it that is not saved yet."""

    exam: Exam
    draft: Decision | None = None
    _seconds: float = 0.0
    _shown_since: float | None = None
    _ai_shown: dict[str, AiShown] = field(default_factory=dict)

    @property
    def seconds(self) -> float:
        """How long the images have been on screen since the last save."""
        running = 0.0 if self._shown_since is None else time.monotonic() - self._shown_since
        return self._seconds + running

    @property
    def ai_shown(self) -> tuple[AiShown, ...]:
        return tuple(self._ai_shown.values())

    def set_on_screen(self, on_screen: bool) -> None:
        self._seconds = self.seconds
        self._shown_since = time.monotonic() if on_screen else None

    def note_ai(self, display: Display, overlay: OverlayChoice) -> None:
        """Remember what has been seen: hiding a map before saving does not undo having seen it."""
        if (result := display.result) is None:
            return
        has_map = any(display.heatmap(slot, overlay.kind) for slot in Slot)
        layers = {
            overlay.kind.value: has_map,
            "findings": overlay.findings and result.findings is not None,
        }
        now = [name for name, is_on in layers.items() if is_on and not overlay.hidden]
        before = self._ai_shown[result.key].outputs if result.key in self._ai_shown else ("scores",)
        outputs = tuple(dict.fromkeys([*before, *now]))
        self._ai_shown[result.key] = AiShown(result.key, result.bundle_ids, result.scores, outputs)

    def start_afresh(self) -> None:
        """Begin the next revision's clock and record."""
        self.set_on_screen(self._shown_since is not None)
        self._seconds = 0.0
        self._ai_shown.clear()
