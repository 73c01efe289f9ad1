"""Exam > Assign side and view."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QWidget,
)

from mammoview.exams.corrections import Assignment
from mammoview.exams.geometry import scaling
from mammoview.exams.grouping import picture_name
from mammoview.exams.model import Exam, Image, Side
from mammoview.exams.views import VIEWS
from mammoview.gui.background import Lane, without_job
from mammoview.gui.canvas import Canvas, Scene
from mammoview.gui.fields import Choice
from mammoview.gui.review import Review
from mammoview.gui.widgets import confirm, label
from mammoview.hanging.sampling import Pyramid
from mammoview.hanging.tone import Tone
from mammoview.store.corrections import save_assignment

_PREVIEW_PX = 300
_MODIFIERS = {"Implant displaced": "ID", "Magnified": "M", "Spot compression": "S"}
_Role = QDialogButtonBox.ButtonRole


class AssignDialog(QDialog):
    def __init__(self, review: Review, exam: Exam, first: Image, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Assign side and view")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._review, self._exam = review, exam
        self.images = QComboBox()
        hidden = review.viewing.hide_identity
        self.images.addItems(
            [
                f"{each.label}   {n + 1 if hidden else each.path.name}"
                for n, each in enumerate(exam.images)
            ]
        )
        self.preview = label(wrap=True)
        self.preview.setFixedHeight(_PREVIEW_PX)
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.side = Choice("Side", {"Right": "R", "Left": "L"})
        self.view = Choice("View", {name: name for name in VIEWS})
        self.modifier = Choice("Modifier", {})
        self.upside_down = QCheckBox("The file is upside down")
        self.exam_name = QLineEdit()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.assign_button = buttons.addButton("Assign", _Role.AcceptRole)
        self.forget_button = buttons.addButton("Use what the file says", _Role.ResetRole)
        layout = QFormLayout(self)
        layout.addRow("Image", self.images)
        layout.addRow(self.preview)
        layout.addRow("Side", self.side)
        layout.addRow("View", self.view)
        layout.addRow("Modifier", self.modifier)
        layout.addRow("", self.upside_down)
        if exam.by_name:
            layout.addRow("Exam", self.exam_name)
            about = "Pictures in one folder that you give the same name form one exam."
            layout.addRow(label(about, "quiet", wrap=True))
        layout.addRow(
            label(
                "In a standard view it fills that slot, and the exam is scored again.",
                "quiet",
                True,
            )
        )
        layout.addRow(buttons)
        self.images.setCurrentIndex(exam.images.index(first))
        self.images.currentIndexChanged.connect(self._show_image)
        for choice in (self.side, self.view):
            choice.currentIndexChanged.connect(self._allow)
        buttons.accepted.connect(lambda: self._store(self._assignment))
        self.forget_button.clicked.connect(lambda: self._store(None))
        buttons.rejected.connect(self.reject)
        review.viewing.exam_changed.connect(self.reject)
        self._show_image()

    @property
    def _image(self) -> Image:
        return self._exam.images[self.images.currentIndex()]

    @property
    def _assignment(self) -> Assignment:
        return Assignment(
            Side(self.side.currentData()),
            self.view.currentData(),
            tuple(filter(None, (self.modifier.currentData() or "").split("|"))),
            self.upside_down.isChecked(),
            self.exam_name.text().strip(),
        )

    def _show_image(self) -> None:
        image, exam = self._image, self._exam
        own = "|".join(image.modifiers)
        extra = {} if not own or own in _MODIFIERS.values() else {" ".join(image.modifiers): own}
        self.modifier.set_options(_MODIFIERS | extra)
        self.modifier.show_value(own or None)
        self.side.show_value(image.laterality and image.laterality.value)
        self.view.show_value(image.view)
        self.upside_down.setChecked(image.upside_down)
        self.exam_name.setText(picture_name(exam))
        self.forget_button.setEnabled(bool(image.assigned))
        self._allow()
        self.preview.setText("Loading…")
        load = without_job(partial(self._review.viewing.shelf.load_one, image))
        show = partial(self._show_preview, image)
        self._review.background.start(Lane.DECODE, load, show, show, owner=self)

    def _show_preview(self, image: Image, picture: Pyramid | str) -> None:
        if image is not self._image:
            return
        if isinstance(picture, str):
            self.preview.setText(self._review.viewing.discreet(picture))
            return
        scale = _PREVIEW_PX / max(picture.image.size_mm)
        size = round(scale * picture.image.size_mm[0]) or 1, _PREVIEW_PX
        scene = Scene.of(picture, scaling(scale, scale), size, Tone())
        self.preview.setPixmap(QPixmap.fromImage(Canvas().render(scene)))

    def _allow(self) -> None:
        is_complete = self.side.currentData() and self.view.currentData()
        self.assign_button.setEnabled(bool(is_complete and self._image.fingerprint))

    def _store(self, assignment: Assignment | None) -> None:
        is_renamed = (
            assignment and assignment.exam_name.casefold() != picture_name(self._exam).casefold()
        )
        is_read = self._review.entry and self._review.entry.is_read
        warning = (
            "Saved decisions stay with the exam's old name, in the export and if you go back to it."
        )
        if is_renamed and is_read and not confirm(self, warning, "Rename"):
            return
        store = partial(save_assignment, self._review.database, self._exam, self._image, assignment)
        self._review.correct(store, self._image.path)
        self.accept()
