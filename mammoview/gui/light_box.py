"""The current step's viewports, on one or two screens, with one scale, pan and grey curve."""

from dataclasses import replace

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from mammoview.exams.marks import Mark
from mammoview.exams.model import Side
from mammoview.exams.pixels import UprightImage
from mammoview.gui import captions, layers
from mammoview.gui.captions import Captions
from mammoview.gui.desk import Desk
from mammoview.gui.pane import Pane
from mammoview.gui.screens import pixels_per_mm
from mammoview.gui.settings import Settings
from mammoview.gui.state import Display
from mammoview.gui.viewing import Viewing
from mammoview.gui.viewport import Viewport
from mammoview.hanging.layout import Framing, Scale
from mammoview.hanging.sampling import Pyramid
from mammoview.hanging.steps import Cell, Step
from mammoview.hanging.tone import Tone
from mammoview.hanging.walk import walk

Anchor = tuple[float, float]
"""A place on the screen: how far from the chest wall, and how far below the middle."""


class LightBox(QObject):
    changed = Signal()
    first_shown = Signal()

    def __init__(self, viewing: Viewing, desk: Desk, settings: Settings, window: QWidget) -> None:
        super().__init__(window)
        self.pane, self.second = Pane(), Pane(window)
        self.second.hide()
        self.framing = Framing()
        self.tone = Tone()
        self.corner_text = True
        self.drawing: Mark | None = None
        """The mark that the reader is dragging out."""
        self._viewing, self._desk, self._settings = viewing, desk, settings
        self._second_side: Side | None = None
        self._step: Step | None = None
        self._parts: list[Framing] = []
        self._part = 0
        self._is_framed = False
        viewing.changed.connect(self._follow_viewing)
        viewing.exam_changed.connect(lambda: self.set_tone(Tone()))
        desk.changed.connect(self.redraw)
        for pane in (self.pane, self.second):
            pane.resized.connect(self._resized)
            pane.added.connect(lambda viewport: viewport.painted.connect(self._note_seen))

    @property
    def viewports(self) -> list[Viewport]:
        return [*self.pane.viewports, *self.second.viewports]

    @property
    def panes(self) -> tuple[Pane, Pane]:
        """From left to right."""
        is_second_left = self._second_side is Side.RIGHT
        return (self.second, self.pane) if is_second_left else (self.pane, self.second)

    @property
    def curve_names(self) -> list[str]:
        return list(dict.fromkeys(c.name for image in self._images for c in image.grey.curves))

    def use_second(self, side: Side | None) -> None:
        """Move the half of each step where that breast hangs to the second pane."""
        self._second_side, self._step = side, None
        self._resized()
        self._follow_viewing()

    def advance(self, by: int) -> None:
        """To the next or previous part of a walk, and from its ends to the next step."""
        if 0 <= self._part + by < len(self._parts):
            self._part += by
            self.set_framing(self._parts[self._part])
        elif self._viewing.single:
            self._viewing.go_to(self._viewing.position)
        elif self._viewing.steps:
            self._viewing.go_to(self._viewing.next_position(by))
            if by < 0 and self._parts:
                self.advance(len(self._parts) - 1)

    def rescale(self, scale: Scale, anchor: Anchor = (0, 0)) -> None:
        per_mm = pixels_per_mm(self.pane.screen(), self._settings)
        self.set_framing(self.framing.rescaled(scale, *anchor, per_mm))

    def zoom(self, factor: float, anchor: Anchor = (0, 0)) -> None:
        self.set_framing(self.framing.zoomed(factor, *anchor))

    def set_framing(self, framing: Framing) -> None:
        self.framing = framing
        self.redraw()

    def set_tone(self, tone: Tone) -> None:
        self.tone = tone
        self.redraw()

    def choose_curve(self, name: str) -> None:
        self.set_tone(Tone(name, invert=self.tone.invert))

    def next_curve(self) -> None:
        if names := self.curve_names:
            now = names.index(self.tone.preset) if self.tone.preset in names else 0
            self.choose_curve(names[(now + 1) % len(names)])

    def invert(self) -> None:
        self.set_tone(replace(self.tone, invert=not self.tone.invert))

    def toggle_corner_text(self) -> None:
        self.corner_text = not self.corner_text
        self.redraw()

    def redraw(self) -> None:
        """Qt merges the requests that arrive together into one frame."""
        if display := self._viewing.display:
            for viewport in self.viewports:
                self._fill(viewport, display)
                viewport.update()
            self.changed.emit()

    @property
    def _images(self) -> list[UprightImage]:
        return [viewport.pyramid.image for viewport in self.viewports if viewport.pyramid]

    def _note_seen(self, cell: Cell) -> None:
        if cell.image and not cell.is_prior and cell.image.key not in self._desk.work.seen:
            self._desk.work.seen.add(cell.image.key)
            self.first_shown.emit()

    def _follow_viewing(self) -> None:
        display, step = self._viewing.display, self._viewing.step
        if step != self._step:
            self._step, self._is_framed, self.drawing = step, False, None
            self._parts, self._part, self.framing = [], 0, Framing()
            self._hang(step.rows if step else ())
        if not (display and step):
            return
        for viewport in self.viewports:
            picture = viewport.cell.image and display.pictures.get(viewport.cell.image)
            viewport.pyramid = picture if isinstance(picture, Pyramid) else None
        if not self._is_framed:
            self._frame(step)
            self._is_framed = all(image in display.pictures for image in step.images)
        self.redraw()

    def _hang(self, rows: tuple[tuple[Cell, ...], ...]) -> None:
        if self._second_side is None:
            self.pane.hang(rows)
            self.second.hang(())
            return
        is_lone_left = bool(rows) and len(rows[0]) == 1 and rows[0][0].side is Side.LEFT
        middle = 0 if is_lone_left or not rows else (len(rows[0]) + 1) // 2
        halves = [row[:middle] for row in rows], [row[middle:] for row in rows]
        for pane, half in zip(self.panes, halves, strict=True):
            pane.hang(half)

    def _frame(self, step: Step) -> None:
        self.framing = self._fitted(Framing())
        if step.size == "walk":
            self._parts = walk(self._images, self.framing)
            self._part = min(max(self._part, 0), len(self._parts) - 1)
            self.framing = self._parts[self._part]
        elif step.size != "same":
            self.rescale(Scale.TRUE if step.size == "true" else Scale.ACTUAL)

    def _fitted(self, framing: Framing) -> Framing:
        sizes = [viewport.device_size for viewport in self.viewports] or [(1, 1)]
        size = min(width for width, _ in sizes), min(height for _, height in sizes)
        return framing.around(self._images, size)

    def _resized(self) -> None:
        self._viewing.set_portrait(not self._second_side and self.pane.height() > self.pane.width())
        if self._step and self._parts:
            # The parts have moved. The view stays; the walk starts over, to skip nothing.
            self._parts = walk(self._images, self._fitted(Framing()))
            self._part = -1 if self._part else 0
            self.framing = self.framing if self._part else self._parts[0]
        self.set_framing(self._fitted(self.framing))

    def _fill(self, viewport: Viewport, display: Display) -> None:
        cell, viewing = viewport.cell, self._viewing
        viewport.framing, viewport.tone = self.framing, self.tone
        title = captions.title_of(display, cell)
        if viewport.pyramid is None:
            why = display.pictures.get(cell.image, "Loading…") if cell.image else f"No {title} view"
            viewport.wash, viewport.figures = None, ()
            viewport.captions = Captions(title, centre=viewing.discreet(str(why)))
            return
        image = viewport.pyramid.image
        viewport.wash, figures = layers.ai_layers(viewing, display, cell, image)
        marks = layers.marks_on(self._desk, cell)
        if self.drawing and self.drawing.image == layers.mark_names(cell)[0]:
            marks[len(self._desk.decision.marks)] = self.drawing
        viewport.figures = figures + [
            layers.mark_figure(mark, n + 1, n == self._desk.selected, image)
            for n, mark in marks.items()
        ]
        exam = display.exam_of(cell)
        is_on_part = 0 <= self._part < len(self._parts) and self.framing == self._parts[self._part]
        part = f"part {self._part + 1} of {len(self._parts)}" if is_on_part else ""
        shows_identity = self.corner_text and not viewing.hide_identity
        viewport.captions = Captions(
            title=title,
            identity=captions.identity_of(exam) if shows_identity else "",
            details=captions.details_of(image, self.tone, self.framing, part) * self.corner_text,
            warning=captions.warnings_of(exam, image),
            ai=captions.ai_caption(viewing, display, cell, viewport.wash is not None),
        )
