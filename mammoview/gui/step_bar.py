"""The steps above the images, each one click away."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTabBar

from mammoview.gui import painting
from mammoview.gui.desk import Desk
from mammoview.gui.viewing import Viewing
from mammoview.gui.widgets import literal

_QUIET, _ASIDE = QColor("#929ba8"), QColor("#6d7683")


class StepBar(QTabBar):
    """An extra image's step stands out until it has been shown."""

    def __init__(self, viewing: Viewing, desk: Desk) -> None:
        super().__init__(expanding=False, drawBase=False, usesScrollButtons=True)
        self._viewing, self._desk = viewing, desk
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setElideMode(Qt.TextElideMode.ElideNone)
        self.setFixedHeight(self.fontMetrics().height() + 9)
        self.setAccessibleName("Steps")
        self.tabBarClicked.connect(self._go_to)
        viewing.changed.connect(self.refresh)
        viewing.steps_changed.connect(self._list_steps)

    def _go_to(self, position: int) -> None:
        if position >= 0:
            self._viewing.go_to(position)

    def _list_steps(self) -> None:
        titles = [literal(step.title) for step in self._viewing.steps]
        while self.count() > len(titles):
            self.removeTab(self.count() - 1)
        for position, title in enumerate(titles):
            if position == self.count():
                self.addTab(title)
            elif self.tabText(position) != title:
                self.setTabText(position, title)

    def refresh(self) -> None:
        seen = self._desk.work.seen
        for position, step in enumerate(self._viewing.steps):
            is_due = step.is_extra and step.images[0].key not in seen
            colour = QColor(painting.WARNING) if is_due else _QUIET
            self.setTabTextColor(position, colour if step.in_sequence else _ASIDE)
        self.setCurrentIndex(self._viewing.position)

    def wheelEvent(self, _: object) -> None:
        """It would move the highlight and not the step."""
