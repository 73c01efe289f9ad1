"""A reader's work on one exam, up to the moment that it is saved."""

import time
from dataclasses import replace

from mammoview.exams.marks import Mark
from mammoview.exams.model import Slot
from mammoview.gui.state import Display, OverlayChoice
from mammoview.store.records import AiShown, Decision, Draft

Marks = tuple[Mark, ...]


class Work:
    def __init__(self, draft: Draft | None = None) -> None:
        draft = draft or Draft(Decision())
        self.saved = Decision()
        self.decision = draft.decision
        self.seen = set(draft.seen)
        self._seconds = draft.seconds
        self._running_since: float | None = None
        self._ai_shown = {each.result_key: each for each in draft.ai_shown}
        self.undone: list[Marks] = []
        self.earlier: list[Marks] = []

    @property
    def is_changed(self) -> bool:
        return self.decision != self.saved

    @property
    def seconds(self) -> float:
        """How long the images have been on screen since the last save."""
        since = self._running_since
        return self._seconds + (0.0 if since is None else time.monotonic() - since)

    @property
    def draft(self) -> Draft:
        shown = tuple(self._ai_shown.values())
        return Draft(self.decision, round(self.seconds, 2), shown, tuple(sorted(self.seen)))

    def set_saved(self, decision: Decision) -> None:
        """The latest stored revision, which is shown unless the reader has changed something."""
        if not self.is_changed:
            self.decision = decision
        self.saved = decision

    def start_next_revision(self, saved: Decision) -> None:
        self.saved = self.decision = saved
        self.run_clock(self._running_since is not None)
        self._seconds = 0.0
        self._ai_shown.clear()

    def run_clock(self, running: bool, not_counted: float = 0.0) -> None:
        self._seconds = max(self._seconds, self.seconds - not_counted)
        self._running_since = time.monotonic() if running else None

    def set_marks(self, marks: Marks) -> None:
        self.earlier.append(self.decision.marks)
        self.undone.clear()
        self.decision = replace(self.decision, marks=marks)

    def undo(self, redo: bool = False) -> None:
        source, target = (self.undone, self.earlier) if redo else (self.earlier, self.undone)
        if source:
            target.append(self.decision.marks)
            self.decision = replace(self.decision, marks=source.pop())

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
