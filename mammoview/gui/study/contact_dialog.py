"""The contact sheet, on which the coordinator looks for burned-in text and masks it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPixmap
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QLabel,
    QListWidget,
    QListWidgetItem,
    QRubberBand,
    QWidget,
)

from mammoview.arrays import Bytes
from mammoview.exams.model import Image
from mammoview.gui.background import Background, Lane, without_job
from mammoview.gui.painting import grey_image
from mammoview.gui.widgets import label
from mammoview.studies.contact_sheet import thumbnail
from mammoview.studies.coordinator import Coordinator

_THUMBNAIL_PX, _LARGE_PX, _PAGE = 190, 600, 12


class Picture(QLabel):
    selected = Signal()

    def __init__(self) -> None:
        super().__init__(alignment=Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignLeft)
        self.setFixedSize(_LARGE_PX * 5 // 6, _LARGE_PX)
        self.band = QRubberBand(QRubberBand.Shape.Rectangle, self)
        self._start = QPoint()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._start = event.position().toPoint()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.band.setGeometry(QRect(self._start, event.position().toPoint()).normalized())
        self.band.setVisible(not self.pixmap().isNull())
        self.selected.emit()


class ContactDialog(QDialog):
    """Confirming is possible only once every page has been shown."""

    def __init__(self, coordinator: Coordinator, background: Background, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Check the images for burned-in text")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(1300, 700)
        self._coordinator, self._background = coordinator, background
        self._images: list[Image] = []
        self._first, self._shown = 0, set[Image]()
        self.sheet = QListWidget()
        self.sheet.setViewMode(QListWidget.ViewMode.IconMode)
        self.sheet.setIconSize(QSize(_THUMBNAIL_PX - 20, _THUMBNAIL_PX))
        self.sheet.setMovement(QListWidget.Movement.Static)
        self.sheet.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.picture, self.status = Picture(), label(wrap=True)
        buttons, action = (
            QDialogButtonBox(QDialogButtonBox.StandardButton.Close),
            QDialogButtonBox.ButtonRole.ActionRole,
        )
        self.back_button = buttons.addButton("Previous page", action)
        self.next_button = buttons.addButton("Next page", action)
        self.mask_button = buttons.addButton("Mask the selected region", action)
        self.confirm_button = buttons.addButton("No image shows identifying text", action)
        layout = QGridLayout(self)
        layout.addWidget(self.sheet, 0, 0)
        layout.addWidget(self.picture, 0, 1)
        layout.addWidget(self.status, 1, 0, 1, 2)
        layout.addWidget(buttons, 2, 0, 1, 2)
        self.sheet.currentRowChanged.connect(self._enlarge)
        self.picture.selected.connect(self._allow)
        self.back_button.clicked.connect(lambda: self._show_page(self._first - _PAGE))
        self.next_button.clicked.connect(lambda: self._show_page(self._first + _PAGE))
        self.mask_button.clicked.connect(self._mask)
        self.confirm_button.clicked.connect(
            lambda: self._start(coordinator.confirm_images, lambda _: self.accept())
        )
        buttons.rejected.connect(self.reject)
        self._allow()
        self.confirm_button.setEnabled(False)
        self._start(coordinator.images_to_check, self._list)

    @property
    def _page(self) -> list[Image]:
        return self._images[self._first : self._first + _PAGE]

    @property
    def _image(self) -> Image | None:
        return self._page[self.sheet.currentRow()] if self.sheet.currentRow() >= 0 else None

    def _start(self, work: Callable[[], Any], on_done: Callable[[Any], None]) -> None:
        self._background.start(
            Lane.DECODE, without_job(work), on_done, self.status.setText, owner=self
        )

    def _list(self, images: list[Image]) -> None:
        self._images = images
        self._show_page(0)

    def _show_page(self, first: int) -> None:
        self.sheet.setCurrentRow(-1)
        self.sheet.clear()
        self._first = first
        for image in self._page:
            QListWidgetItem(self.sheet).setSizeHint(QSize(_THUMBNAIL_PX - 14, _THUMBNAIL_PX + 6))
            self._start(partial(thumbnail, image, _THUMBNAIL_PX), partial(self._show_small, image))
        self.status.setText(
            f"Images {first + 1} to {first + len(self._page)} of {len(self._images)}. "
            "Click one to enlarge it, and drag over any name, number or date."
            if self._images
            else "Every image declares itself free of burned-in text."
        )
        self._allow()

    def _show_small(self, image: Image, pixels: Bytes) -> None:
        if image in self._page:
            self.sheet.item(self._page.index(image)).setIcon(QPixmap.fromImage(grey_image(pixels)))
            self._shown.add(image)
            self._allow()

    def _enlarge(self) -> None:
        def show(pixels: Bytes) -> None:
            if image is self._image:
                whole, how = QPixmap.fromImage(grey_image(pixels)), Qt.TransformationMode
                self.picture.setPixmap(
                    whole.scaled(
                        self.picture.size(),
                        Qt.AspectRatioMode.KeepAspectRatio,
                        how.SmoothTransformation,
                    )
                )

        self.picture.clear()
        self.picture.band.hide()
        self._allow()
        if image := self._image:
            self._start(partial(thumbnail, image, _LARGE_PX), show)

    def _mask(self) -> None:
        def done(image: Image, _: None) -> None:
            self._start(partial(thumbnail, image, _THUMBNAIL_PX), partial(self._show_small, image))
            self._enlarge()

        if (image := self._image) is not None:
            box, scale = (
                self.picture.band.geometry(),
                image.shape[0] / self.picture.pixmap().height(),
            )
            corners = (
                np.array([(box.left(), box.top()), (box.right() + 1, box.bottom() + 1)]) * scale
            )
            self._start(partial(self._coordinator.mask, image, corners), partial(done, image))

    def _allow(self) -> None:
        self.back_button.setEnabled(self._first > 0)
        self.next_button.setEnabled(self._first + _PAGE < len(self._images))
        self.mask_button.setEnabled(self.picture.band.isVisible())
        self.confirm_button.setEnabled(len(self._shown) == len(self._images))
