"""Choosing a study and signing in to it."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QWidget,
)

from mammoview.gui.background import Background, Lane, without_job
from mammoview.gui.widgets import label
from mammoview.jobs.job import Job
from mammoview.studies.coordinator import Coordinator
from mammoview.studies.packages import open_package
from mammoview.studies.session import Session
from mammoview.studies.study import Study, all_studies

_Listed = list[tuple[Study, str, list[str]]]


class SignInDialog(QDialog):
    signed_in = Signal(object)
    """A Session, or a Coordinator."""

    def __init__(
        self, background: Background, as_coordinator: bool, parent: QWidget | None
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Coordinate a study" if as_coordinator else "Read in a study")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(460)
        self._as_coordinator, self._background = as_coordinator, background
        self._listed: _Listed = []
        self.studies, self.readers = QComboBox(), QComboBox()
        self.password = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.status = label(style="warning", wrap=True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.sign_in_button = buttons.addButton("Sign in", QDialogButtonBox.ButtonRole.AcceptRole)
        layout = QFormLayout(self)
        layout.addRow("Study", self.studies)
        layout.addRow("Reader", self.readers)
        layout.setRowVisible(self.readers, not as_coordinator)
        layout.addRow("Password", self.password)
        layout.addRow(self.status)
        layout.addRow(buttons)
        if not as_coordinator:
            self.package_button = buttons.addButton(
                "Open a package…", QDialogButtonBox.ButtonRole.ResetRole
            )
            self.package_button.setAutoDefault(False)
            self.package_button.clicked.connect(self._ask_package)
        self.studies.currentIndexChanged.connect(self._list_readers)
        buttons.accepted.connect(self._sign_in)
        buttons.rejected.connect(self.reject)
        self.password.setFocus()
        self._list(None)

    def open_package(self, path: Path) -> None:
        self._list(path)

    def _ask_package(self) -> None:
        kinds = "Study packages (*.mammostudy);;All files (*)"
        if chosen := QFileDialog.getOpenFileName(self, "Open a package", "", kinds)[0]:
            self.open_package(Path(chosen))

    def _list(self, package: Path | None) -> None:
        self.sign_in_button.setEnabled(False)
        self._background.start(
            Lane.STORE,
            partial(_listed, package, self._as_coordinator),
            self._show,
            self._refuse,
            lambda progress: self.status.setText(str(progress)),
            owner=self,
        )

    def _show(self, found: tuple[_Listed, list[str]]) -> None:
        listed, problems = found
        self._listed = listed
        self.studies.clear()
        self.studies.addItems([f"{title}  ({study.id})" for study, title, _ in listed])
        self._refuse("\n".join(problems) or "There is no study on this machine yet." * (not listed))

    def _list_readers(self, row: int) -> None:
        self.readers.clear()
        self.readers.addItems(self._listed[row][2] if row >= 0 else [])

    def _sign_in(self) -> None:
        study, password = self._listed[self.studies.currentIndex()][0], self.password.text()
        as_reader = partial(Session, study, self.readers.currentText(), password)
        check = partial(Coordinator, study, password) if self._as_coordinator else as_reader
        self.sign_in_button.setEnabled(False)
        self._background.start(
            Lane.STORE, without_job(check), self._admit, self._refuse, owner=self
        )

    def _admit(self, account: object) -> None:
        self.signed_in.emit(account)
        self.accept()

    def _refuse(self, reason: str) -> None:
        self.status.setText(reason)
        self.password.selectAll()
        self.sign_in_button.setEnabled(bool(self._listed))
        self.sign_in_button.setDefault(True)


def _listed(package: Path | None, coordinated: bool, job: Job) -> tuple[_Listed, list[str]]:
    """On a worker thread. A package's study and reader come first."""
    opened, reader = open_package(package, job.counter("Unpacking")) if package else (None, "")
    found, problems = all_studies()
    studies = [each for each in found if each.is_coordinated_here or not coordinated]
    studies.sort(key=lambda study: not (opened and study.id == opened.id))
    return [
        (e, e.title, sorted(e.readers, key=lambda name: name != reader)) for e in studies
    ], problems
