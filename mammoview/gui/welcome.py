"""The empty window."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QIcon
from PySide6.QtWidgets import QHBoxLayout, QLabel, QPushButton, QVBoxLayout, QWidget

from mammoview.gui.actions import Option
from mammoview.gui.widgets import label, literal
from mammoview.locations import RESOURCES

_CENTRE = Qt.AlignmentFlag.AlignCenter


class Welcome(QWidget):
    def __init__(self, starts: Sequence[QAction]) -> None:
        super().__init__()
        logo = QLabel()
        logo.setPixmap(QIcon(str(RESOURCES / "icons" / "mammoview.svg")).pixmap(72))
        buttons = QHBoxLayout()
        buttons.setAlignment(_CENTRE)
        for action in starts:
            buttons.addWidget(button := QPushButton(action.text()))
            button.clicked.connect(action.trigger)
        self._links = QVBoxLayout()
        self._links.setSpacing(0)
        self.links: list[QPushButton] = []
        layout = QVBoxLayout(self)
        layout.setAlignment(_CENTRE)
        layout.setSpacing(14)
        hint = "Drop a folder, DICOM files, pictures or a manifest here. F1 lists the keys."
        for widget in (logo, label("MammoView", "score"), label(hint, "quiet")):
            layout.addWidget(widget, alignment=_CENTRE)
        layout.addLayout(buttons)
        layout.addLayout(self._links)

    def offer(self, options: Sequence[Option]) -> None:
        for link in self.links:
            link.deleteLater()
        self.links = [QPushButton(literal(option.text), flat=True) for option in options]
        for link, option in zip(self.links, options, strict=True):
            link.setObjectName("link")
            link.clicked.connect(lambda _=False, run=option.run: run())
            self._links.addWidget(link, alignment=_CENTRE)
