"""The exam on screen: its step, its pictures and its overlay. It knows no store and no network."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from mammoview.arrays import Doubles
from mammoview.exams.model import Exam, Image, Slot
from mammoview.gui.background import Background, Lane
from mammoview.gui.state import Display, OverlayChoice
from mammoview.hanging.map_styles import MapStyle
from mammoview.hanging.protocols import HangingProtocol
from mammoview.hanging.shelf import Pictures, Shelf, within_budget
from mammoview.hanging.steps import Cell, Step, hang
from mammoview.jobs.job import Job
from mammoview.scoring.result import GRADCAM_PARTS, MapKind


class Viewing(QObject):
    changed = Signal()
    exam_changed = Signal()
    steps_changed = Signal()
    loaded = Signal()
    """The images of the exam's slots have arrived."""

    def __init__(self, protocol: HangingProtocol, parent: QObject) -> None:
        super().__init__(parent)
        self.background = Background(self)
        self.shelf = Shelf()
        self.display: Display | None = None
        self.overlay = OverlayChoice()
        self.styles: Mapping[MapKind, MapStyle] = {}
        self.about_ai = ""
        self.multiview_title = ""
        self.hide_identity = False
        self.protocol = protocol
        self.steps: list[Step] = []
        self.position = 0
        self.single: Cell | None = None
        """A viewport that fills the screen in place of its step."""
        self._portrait = False
        self._turn = 0
        self._decoding, self._ahead = Job(), Job()

    @property
    def step(self) -> Step | None:
        if self.single:
            return Step(self.single.name, ((self.single,),))
        return self.steps[self.position] if self.steps else None

    def clear(self) -> None:
        """All that belongs to the exam leaves the screen, and what is still to come is dropped."""
        self._turn += 1
        self._decoding.cancel()
        self.display, self.steps, self.position, self.single = None, [], 0, None
        self.changed.emit()

    def show(self, display: Display) -> None:
        self.clear()
        self.display = display
        self._hang()
        self.exam_changed.emit()

    def update(self, **changes: Any) -> None:
        if self.display:
            was_loaded = self.display.loaded
            self.display = replace(self.display, **changes)
            self.changed.emit()
            if self.display.loaded and not was_loaded:
                self.loaded.emit()

    def if_current(self, callback: Callable[[Any], None]) -> Callable[[Any], None]:
        """A callback that does nothing once another exam is on screen."""
        turn = self._turn
        return lambda value: callback(value) if turn == self._turn else None

    def go_to(self, position: int) -> None:
        self.position, self.single = position, None
        self._fetch()

    def next_position(self, by: int) -> int:
        """Of the step after or before this one; the sequence is a ring."""
        ring = [(self.position + by * n) % len(self.steps) for n in range(1, len(self.steps) + 1)]
        return next((each for each in ring if self.steps[each].in_sequence), ring[0])

    def toggle_single(self, cell: Cell) -> None:
        self.single = None if self.single or not cell.image else cell
        self._fetch()

    def set_protocol(self, protocol: HangingProtocol) -> None:
        self.protocol, self.steps = protocol, []
        self._hang()

    def set_portrait(self, portrait: bool) -> None:
        if portrait != self._portrait:
            self._portrait = portrait
            self._hang()

    def set_prior(self, prior: Exam | None) -> None:
        if self.display and prior != self.display.prior:
            self.display = replace(self.display, prior=prior)
            self._hang()

    def set_overlay(self, **changes: Any) -> None:
        self.overlay = replace(self.overlay, **changes)
        self.changed.emit()

    def set_hide_identity(self, hide: bool) -> None:
        self.hide_identity = hide
        self.changed.emit()

    def discreet(self, message: str) -> str:
        """Without the exam's file names and paths, while the identity is hidden."""
        if self.hide_identity and (display := self.display):
            for exam in filter(None, (display.exam, display.prior)):
                for image in exam.images:
                    message = message.replace(str(image.path), "its file")
                    message = message.replace(f" ({image.path.name})", "").replace(
                        image.path.name, "a file"
                    )
        return message

    def next_gradcam_part(self) -> None:
        kinds = [kind for kind in (MapKind.GRADCAM, *GRADCAM_PARTS) if kind in self.styles]
        now = kinds.index(self.overlay.kind) if self.overlay.kind in kinds else 0
        self.set_overlay(kind=kinds[(now + 1) % len(kinds)], hidden=False)

    def point_at(self, slot: Slot, file_point: Doubles) -> None:
        if self.overlay.kind is MapKind.LINKS:
            self.update(pointer=(slot, file_point))

    def decode_ahead(self, exams: Sequence[Exam]) -> None:
        """The other steps' images, and then those of `exams`, as far as the budget goes."""
        self._ahead.cancel()
        own = [image for step in self.steps if step.in_sequence for image in step.images]
        images = within_budget([*own, *(image for exam in exams for image in exam.slots.values())])
        work = partial(_decode_in_turn, self.shelf, images)
        self._ahead = self.background.start(Lane.AHEAD, work, _ignore, _ignore)

    def _hang(self) -> None:
        """Stay on the step of the same name, if there still is one."""
        if display := self.display:
            title = self.steps[self.position].title if self.steps else None
            self.steps = hang(self.protocol, display.exam, display.prior, self._portrait)
            self.position = next((n for n, s in enumerate(self.steps) if s.title == title), 0)
            self.single = None
            self.steps_changed.emit()
            self._fetch()

    def _fetch(self) -> None:
        """Keep the pictures of the slots and of this step, and decode those that are missing."""
        if not (self.display and self.step):
            return
        self._decoding.cancel()
        wanted = list(dict.fromkeys([*self.step.images, *self.display.exam.slots.values()]))
        kept = {image: each for image, each in self.display.pictures.items() if image in wanted}
        pictures = self.shelf.ready(wanted) | kept
        if missing := [image for image in wanted if image not in pictures]:
            self._decoding = self.background.start(
                Lane.DECODE,
                partial(_decode, self.shelf, missing),
                self.if_current(self._add_pictures),
                self.if_current(lambda why: self._add_pictures(dict.fromkeys(missing, why))),
            )
        is_first = not self.display.pictures and self.display.loaded is not None
        self.update(pictures=pictures)
        if is_first:  # an exam with no standard view has nothing to wait for
            self.loaded.emit()

    def _add_pictures(self, pictures: Pictures) -> None:
        if self.display:
            self.update(pictures=self.display.pictures | pictures)


def _decode(shelf: Shelf, images: Sequence[Image], _: Job) -> Pictures:
    """On a worker thread."""
    return shelf.load(images)


def _decode_in_turn(shelf: Shelf, images: Sequence[Image], job: Job) -> None:
    """On a worker thread."""
    for image in images:
        job.check()
        shelf.load_one(image)


def _ignore(_: object) -> None:
    """An image that fails ahead of time says so when it is wanted."""
