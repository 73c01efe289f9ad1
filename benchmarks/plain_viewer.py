"""Four views with plain pydicom and pyqtgraph's ImageItem."""

from pathlib import Path

import numpy as np
import pydicom
import pyqtgraph as pg
from pydicom.pixels import apply_voi_lut
from PySide6.QtCore import QRectF, QSize

from mammoview.exams.model import Slot


class PlainViewer(pg.GraphicsLayoutWidget):
    def __init__(self, size: QSize) -> None:
        super().__init__()
        self.resize(size)
        self.boxes = [self.addViewBox(lockAspect=True, invertY=True) for _ in Slot]
        self.images = [pg.ImageItem(axisOrder="row-major", autoDownsample=True) for _ in Slot]
        self.maps = [pg.ImageItem(axisOrder="row-major", opacity=0.5) for _ in Slot]
        for box, image, heatmap in zip(self.boxes, self.images, self.maps, strict=True):
            box.addItem(image)
            box.addItem(heatmap)

    def open(self, folder: Path, with_curve: bool) -> None:
        """Without pydicom's grey curve it is quicker, but right only for a linear window."""
        for slot, image in zip(Slot, self.images, strict=True):
            dataset = pydicom.dcmread(folder / f"{slot}.dcm")
            pixels = dataset.pixel_array
            image.setImage(
                apply_voi_lut(pixels, dataset) if with_curve else pixels, levels=(0, 4095)
            )

    def overlay(self, maps: list[np.ndarray], colours: np.ndarray) -> None:
        for image, heatmap, values in zip(self.images, self.maps, maps, strict=True):
            heatmap.setImage(values, lut=colours)
            heatmap.setRect(QRectF(image.boundingRect()))

    def set_window(self, step: int) -> None:
        for image in self.images:
            image.setLevels((5 * step, 4095 - 5 * step))

    def fit(self) -> None:
        for box in self.boxes:
            box.autoRange()

    def zoom(self, factor: float) -> None:
        for box in self.boxes:
            box.scaleBy((1 / factor, 1 / factor))

    def pan(self, pixels: float) -> None:
        for box in self.boxes:
            box.translateBy(y=pixels * box.viewPixelSize()[1])
