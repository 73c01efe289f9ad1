"""The four viewports, with one scale, pan and grey curve."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QHBoxLayout, QWidget

from mammoview.arrays import Doubles
from mammoview.exams.geometry import inverse, transform_points
from mammoview.exams.loading import LoadedExam
from mammoview.exams.model import Slot
from mammoview.exams.pixels import UprightImage
from mammoview.gui.captions import captions_for
from mammoview.gui.review import Review
from mammoview.gui.viewport import Viewport
from mammoview.hanging.layout import Framing, Size, Tone
from mammoview.hanging.overlay import overlay_levels
from mammoview.hanging.sampling import Sample

_DRAG_PX_FOR_FULL_CHANGE = 600


class LightBox(QWidget):
    def __init__(self, review: Review) -> None:
        super().__init__()
        self.viewports = {slot: Viewport(slot) for slot in Slot}
        self.framing = Framing()
        self.tone = Tone()
        self._review = review
        self._loaded: LoadedExam | None = None
        self._samples: dict[Slot, Sample | None] = {}
        # Input can outrun drawing, so changes that arrive together make one frame.
        self._frame = QTimer(self, singleShot=True, interval=0)
        self._frame.timeout.connect(self._draw)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        for slot, viewport in self.viewports.items():
            if slot is Slot.RMLO:
                layout.addSpacing(2)
            layout.addWidget(viewport, stretch=1)
            viewport.resized.connect(self._resample)
            viewport.panned.connect(partial(self._pan, slot))
            viewport.zoomed.connect(partial(self._zoom, slot))
            viewport.pointed.connect(partial(self._point, slot))
            viewport.windowed.connect(self._window)
        review.display_changed.connect(self._follow_review)

    def fit(self) -> None:
        self.framing = Framing(self.framing.extent_mm)
        self._resample()

    def zoom(self, factor: float) -> None:
        self._zoom(Slot.LCC, factor, 0, self._size[1] / 2)

    def invert(self) -> None:
        self._set_tone(replace(self.tone, invert=not self.tone.invert))

    def next_curve(self) -> None:
        self._set_tone(Tone(self.tone.preset + 1, invert=self.tone.invert))

    def reset_tone(self) -> None:
        self._set_tone(Tone())

    @property
    def _size(self) -> Size:
        """Viewports can differ by a pixel, and the scale must not."""
        sizes = [viewport.device_size for viewport in self.viewports.values()]
        return min(width for width, _ in sizes), min(height for _, height in sizes)

    def _pan(self, slot: Slot, x: float, y: float) -> None:
        self.framing = self.framing.panned(x, y, slot.side, self._size)
        self._resample()

    def _zoom(self, slot: Slot, factor: float, x: float, y: float) -> None:
        self.framing = self.framing.zoomed(factor, x, y, slot.side, self._size)
        self._resample()

    def _window(self, x: float, y: float) -> None:
        scale = _DRAG_PX_FOR_FULL_CHANGE * self.devicePixelRatioF()
        self._set_tone(self.tone.dragged(brighter=-y / scale, harder=2 * x / scale))

    def _set_tone(self, tone: Tone) -> None:
        self.tone = tone
        self._frame.start()

    def _resample(self) -> None:
        self._samples.clear()
        self._frame.start()

    def _follow_review(self) -> None:
        display = self._review.display
        loaded = display.loaded if display else None
        if loaded is not self._loaded:
            self._loaded, self.tone = loaded, Tone()
            self.framing = Framing.fitting(list(loaded.images.values()) if loaded else [])
            self._samples.clear()
        self._draw()  # now, so that no frame shows one exam's images beside another's scores

    def _draw(self) -> None:
        self._frame.stop()
        display, overlay = self._review.display, self._review.overlay
        if display is None:
            return
        style = self._review.styles[overlay.kind]
        for slot, viewport in self.viewports.items():
            pyramid, levels, outlines = display.pyramids.get(slot), None, []
            if pyramid and slot not in self._samples:
                to_screen = self.framing.upright_to_screen(pyramid.image, self._size)
                self._samples[slot] = pyramid.sample(to_screen, self._size)
            if pyramid and (sample := self._samples[slot]):
                viewport.show_picture(pyramid.shown(sample, self.tone), sample.corner)
                if not overlay.hidden and (heatmap := display.heatmap(slot, overlay.kind)):
                    levels = overlay_levels(heatmap, style.full_scale, pyramid.image, sample)
                if not overlay.hidden and overlay.findings:
                    to_screen = self._file_to_screen(pyramid.image)
                    outlines = [
                        (
                            transform_points(to_screen, np.array(each.outline)),
                            f"lesion {100 * each.score:.0f}",
                        )
                        for each in display.findings(slot)
                    ]
            else:
                viewport.show_picture(None)
            viewport.show_overlay(levels, style.colours, overlay.opacity)
            viewport.show_outlines(outlines)
            viewport.show_captions(captions_for(display, slot, self.tone, overlay, style))

    def _file_to_screen(self, image: UprightImage) -> Doubles:
        return self.framing.upright_to_screen(image, self._size) @ image.file_to_upright

    def _point(self, slot: Slot, x: float, y: float) -> None:
        if self._loaded and (image := self._loaded.images.get(slot)):
            to_file = inverse(self._file_to_screen(image))
            self._review.point_at(slot, transform_points(to_file, np.array([x, y])))
