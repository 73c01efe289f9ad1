"""The ordinary window's ways into reader studies. Their modules load when first wanted."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from mammoview.gui.review import Review

if TYPE_CHECKING:
    from mammoview.gui.study.window import StudyWindow
    from mammoview.studies.coordinator import Coordinator
    from mammoview.studies.session import Session


class StudyMenu(QObject):
    def __init__(self, review: Review, window: QWidget) -> None:
        super().__init__(window)
        self.reading: StudyWindow | None = None
        self._review, self._window = review, window

    def read(self) -> None:
        self._sign_in(as_coordinator=False)

    def coordinate(self) -> None:
        self._sign_in(as_coordinator=True)

    def design(self, old: "Coordinator | None" = None) -> None:
        from mammoview.gui.study.designer import Designer

        designer = Designer(self._review.background, self._review.service, self._window, old)
        designer.created.connect(self._coordinate)
        designer.show()

    def _sign_in(self, as_coordinator: bool) -> None:
        from mammoview.gui.study.sign_in import SignInDialog

        dialog = SignInDialog(self._review.background, as_coordinator, self._window)
        dialog.signed_in.connect(self._coordinate if as_coordinator else self._read)
        dialog.open()

    def _coordinate(self, coordinator: "Coordinator") -> None:
        from mammoview.gui.study.coordinator_dialog import CoordinatorDialog

        dialog = CoordinatorDialog(coordinator, self._review.background, self._window)
        dialog.revision_wanted.connect(self.design)
        dialog.show()

    def _read(self, session: "Session") -> None:
        """The ordinary window closes for good, with its worklist, its AI and its recent paths."""
        from mammoview.gui.study.window import StudyWindow

        self.reading = StudyWindow(session)
        self.reading.present()
        if not self._window.close():
            self.reading.close()
