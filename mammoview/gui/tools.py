"""What the mouse does on the images."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QMouseEvent, QSinglePointEvent, QWheelEvent

from mammoview.arrays import Doubles
from mammoview.exams.geometry import transform_points
from mammoview.exams.marks import Mark, Point, Shape
from mammoview.exams.model import Side
from mammoview.gui import layers
from mammoview.gui.desk import Desk
from mammoview.gui.light_box import Anchor, LightBox
from mammoview.gui.settings import Settings
from mammoview.gui.viewing import Viewing
from mammoview.gui.viewport import Loupe, Viewport

MOUSE_HELP = (
    ("Wheel", "Zoom, or the loupe's power"),
    ("Shift+wheel", "The loupe's size"),
    ("Drag", "Pan, or draw with the chosen tool"),
    ("Middle-drag", "Pan"),
    ("Right-drag", "Brightness and contrast"),
    ("Click", "Select a mark"),
    ("Double-click", "This view alone, and back"),
)
_Button, _Type = Qt.MouseButton, QEvent.Type
_DRAG_FOR_FULL_CHANGE = 600
_LEAST_DRAG = 4
_REACH = 12


class Tools(QObject):
    changed = Signal()

    def __init__(self, box: LightBox, viewing: Viewing, desk: Desk, settings: Settings) -> None:
        super().__init__(box)
        self.shape: Shape | None = None
        """What a drag draws; with none it pans."""
        self.has_loupe = False
        self.anchor: Anchor = (0, 0)
        """Where the pointer is, for zooming by key."""
        self._box, self._viewing, self._desk, self._settings = box, viewing, desk, settings
        self._loupe = Loupe(settings.get("loupe/size", 320), settings.get("loupe/power", 3.0))
        self._hovered: Viewport | None = None
        self._pressed = self._last = np.zeros(2)
        for pane in (box.pane, box.second):
            pane.added.connect(lambda viewport: viewport.installEventFilter(self))

    def choose(self, shape: Shape | None) -> None:
        """Choosing the tool in hand puts it down."""
        self.shape = None if shape is self.shape else shape
        self._box.drawing = None
        cursor = Qt.CursorShape.CrossCursor if self.shape else Qt.CursorShape.ArrowCursor
        for pane in (self._box.pane, self._box.second):
            pane.setCursor(cursor)
        self._box.redraw()
        self.changed.emit()

    def toggle_loupe(self) -> None:
        self.has_loupe = not self.has_loupe
        self._place_loupe()
        self.changed.emit()

    def eventFilter(self, viewport: QObject, event: QEvent) -> bool:
        if not isinstance(viewport, Viewport):
            return False
        if event.type() in (_Type.Leave, _Type.Hide) and viewport is self._hovered:
            self._hovered, self.anchor = None, (0, 0)
            viewport.loupe = None
            viewport.update()
        if not isinstance(event, QMouseEvent | QWheelEvent):
            return False
        moved = self._follow_pointer(viewport, event)
        if event.type() in (_Type.Wheel, _Type.MouseButtonPress):
            self._box.pane.setFocus()  # the next key is meant for the images, not for an answer
        if isinstance(event, QWheelEvent):
            self._wheel(event)
        elif event.type() is _Type.MouseMove:
            self._move(viewport, event.buttons(), moved)
        elif event.button() is _Button.LeftButton:
            self._click(viewport, event.type())
        self._place_loupe()
        return True

    def _follow_pointer(self, viewport: Viewport, event: QSinglePointEvent) -> Doubles:
        point = (
            np.array([event.position().x(), event.position().y()]) * viewport.devicePixelRatioF()
        )
        moved, self._last, self._hovered = point - self._last, point, viewport
        width, height = viewport.device_size
        from_wall = point[0] if viewport.cell.side is Side.LEFT else width - point[0]
        self.anchor = float(from_wall), float(point[1] - height / 2)
        return np.asarray(moved, dtype=np.float64)

    def _wheel(self, event: QWheelEvent) -> None:
        # Some systems turn Shift+wheel into a sideways scroll.
        factor = 1.25 ** ((event.angleDelta().y() or event.angleDelta().x()) / 120)
        if not self.has_loupe:
            self._box.zoom(factor, self.anchor)
            return
        size, power = self._loupe.size, self._loupe.power
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            size = round(min(max(size * factor, 120), 1200))
        else:
            power = min(max(power * factor, 1.5), 24.0)
        self._loupe = Loupe(size, power)
        self._settings.set("loupe/size", size)
        self._settings.set("loupe/power", power)

    def _move(self, viewport: Viewport, buttons: Qt.MouseButton, moved: Doubles) -> None:
        box, cell = self._box, viewport.cell
        if buttons & _Button.RightButton:
            x, y = moved / (_DRAG_FOR_FULL_CHANGE * viewport.devicePixelRatioF())
            box.set_tone(box.tone.dragged(brighter=-y, harder=2 * x))
        elif box.drawing and viewport.pyramid:
            end = self._on_image(viewport)
            start = end if box.drawing.shape is Shape.POINT else box.drawing.start
            box.drawing = replace(box.drawing, start=start, end=end)
            box.redraw()
        elif buttons:
            box.set_framing(box.framing.panned(moved[0], moved[1], cell.side))
        elif viewport.pyramid and cell.slot and not cell.is_prior:
            self._viewing.point_at(cell.slot, viewport.file_point(self._last))

    def _click(self, viewport: Viewport, kind: QEvent.Type) -> None:
        box = self._box
        if kind is _Type.MouseButtonDblClick and not self.shape:
            self._viewing.toggle_single(viewport.cell)
        elif kind is _Type.MouseButtonPress:
            self._pressed = self._last
            box.drawing = self._new_mark(viewport)
            box.redraw()
        elif kind is _Type.MouseButtonRelease and viewport.pyramid:
            mark, box.drawing = box.drawing, None
            is_drag = np.abs(self._last - self._pressed).max() >= _LEAST_DRAG
            if mark and (is_drag or mark.shape is Shape.POINT):
                self._desk.add_mark(mark)
            elif not is_drag:
                self._desk.select(self._mark_under_pointer(viewport))
            box.redraw()

    def _new_mark(self, viewport: Viewport) -> Mark | None:
        """A prior takes measurements, but no findings."""
        cell = viewport.cell
        if not (self.shape and cell.image and viewport.pyramid) or self._desk.locked:
            return None
        point = self._on_image(viewport)
        is_outside = np.abs(viewport.file_point(self._last) - point).max() > 1
        if is_outside or (cell.is_prior and self.shape is not Shape.RULER):
            return None
        return Mark(*layers.mark_names(cell), cell.image.laterality, self.shape, point, point)

    def _on_image(self, viewport: Viewport) -> Point:
        assert viewport.cell.image
        x, y = viewport.file_point(self._last).clip(0, viewport.cell.image.shape[::-1]).round(1)
        return float(x), float(y)

    def _mark_under_pointer(self, viewport: Viewport) -> int | None:
        """The smallest, so that one inside another can be chosen."""
        reach, sizes = _REACH * viewport.devicePixelRatioF(), {}
        for position, mark in layers.marks_on(self._desk, viewport.cell).items():
            first, last = np.sort(transform_points(viewport.file_to_screen, mark.points), axis=0)
            if ((first - reach <= self._last) & (self._last <= last + reach)).all():
                sizes[position] = (last - first).sum()
        return min(sizes, key=sizes.__getitem__, default=None)

    def _place_loupe(self) -> None:
        for viewport in self._box.viewports:
            is_here = self.has_loupe and viewport is self._hovered
            if is_here or viewport.loupe:
                viewport.loupe = (self._loupe, self._last) if is_here else None
                viewport.update()
