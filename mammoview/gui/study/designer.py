"""Study > Design a study: the protocol, page by page."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QWidget,
    QWizard,
    QWizardPage,
)

from mammoview.errors import MammoViewError
from mammoview.gui.analysis_fields import FileField
from mammoview.gui.background import Background, Lane
from mammoview.gui.power_dialog import PowerDialog
from mammoview.gui.study.protocol_form import (
    Checks,
    Field,
    Lines,
    fill_form,
    follow_design,
    make_pages,
    read_form,
)
from mammoview.gui.widgets import label
from mammoview.jobs.job import Job
from mammoview.jobs.scoring import ScoringService
from mammoview.jobs.study_creation import Created, create_study, write_truth_template
from mammoview.studies.coordinator import Coordinator
from mammoview.studies.protocol import read_study_protocol


class Designer(QWizard):
    created = Signal(object)
    """The new study's Coordinator."""

    def __init__(
        self,
        background: Background,
        service: ScoringService,
        parent: QWidget,
        old: Coordinator | None,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Design a study")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWizardStyle(QWizard.WizardStyle.ClassicStyle)
        self.setButtonText(QWizard.WizardButton.FinishButton, "Create the study")
        self.resize(760, 560)
        self._background, self._service, self._old = background, service, old
        self._job: Job | None = None
        self._coordinator: Coordinator | None = None
        self.fields: dict[str, Field] = {}
        self._hint = label(style="warning", wrap=True)
        self.passwords = [QLineEdit(echoMode=QLineEdit.EchoMode.Password) for _ in range(2)]
        self.outcome = QPlainTextEdit(readOnly=True)
        layouts = []
        for title, about, settings in make_pages():
            layouts.append(self._add_page(title, about))
            for name, (text, field) in settings.items():
                self.fields[name] = field
                layouts[-1].addRow(text, field)
        helpers = QHBoxLayout()
        for text, run in (
            ("Add a folder…", self._add_folder),
            ("Write a truth table to fill in…", self._write_template),
            ("Load a protocol file…", self._load),
        ):
            helpers.addWidget(_button(text, run))
        layouts[0].insertRow(3, "", helpers)
        layouts[0].addRow(self._hint)
        layouts[1].addRow(
            "",
            _button(
                "How many readers and cases?…", lambda: PowerDialog(background, self).present()
            ),
        )
        last = self._add_page(
            "Create", "Your password guards the truth and the results. It cannot be recovered."
        )
        for text, field in zip(
            ("Coordinator's password", "Once more"), self.passwords, strict=True
        ):
            last.addRow(text, field)
        last.addRow(self.outcome)
        table, outputs = self.fields["ai.table"], self.fields["ai.outputs"]
        assert isinstance(table, FileField)
        assert isinstance(outputs, Checks)
        for signal in (table.chosen, table.line.textEdited):
            signal.connect(lambda *_: outputs.check_only(["scores"]))
        follow_design(self.fields)
        fill_form(self.fields, old.key.protocol if old else None)

    def done(self, result: int) -> None:
        """Finishing makes the study. The dialog stays until its passwords have been seen."""
        if self._coordinator:
            self.created.emit(self._coordinator)
        elif result:
            self._create()
            return
        elif self._job:
            self._job.cancel()
        super().done(result)

    def _add_page(self, title: str, about: str) -> QFormLayout:
        page = QWizardPage()
        page.setTitle(title)
        self.addPage(page)
        layout = QFormLayout(page)
        layout.addRow(label(about, "quiet", wrap=True))
        return layout

    @property
    def _exams(self) -> Lines:
        field = self.fields["exams"]
        assert isinstance(field, Lines)
        return field

    def _add_folder(self) -> None:
        if chosen := QFileDialog.getExistingDirectory(self, "Folder of exams"):
            self._exams.appendPlainText(chosen)

    def _write_template(self) -> None:
        paths = [Path(line.strip('"')).expanduser() for line in self._exams.lines]
        if not paths:
            self._hint.setText("First add the exams.")
        elif name := QFileDialog.getSaveFileName(
            self, "Truth table", str(Path.home() / "truth.csv")
        )[0]:
            work, say = (
                partial(write_truth_template, paths, Path(name), self._service),
                self._hint.setText,
            )
            self._background.start(
                Lane.STUDY,
                work,
                lambda _: say(f"Fill in {name}, and choose it above."),
                say,
                owner=self,
            )

    def _load(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Protocol", "", "Protocols (*.toml)")[0]:
            try:
                fill_form(self.fields, read_study_protocol(Path(name)))
            except MammoViewError as error:
                self._hint.setText(str(error))

    def _create(self) -> None:
        password, again = (field.text() for field in self.passwords)
        try:
            protocol = read_form(self.fields)
            if password != again:
                raise MammoViewError("The two passwords differ.")
        except MammoViewError as error:
            self._end(str(error))
            return
        self._set_busy(True)
        self._job = self._background.start(
            Lane.STUDY,
            partial(create_study, protocol, password, self._service, old=self._old),
            self._show_created,
            self._end,
            lambda progress: self.outcome.setPlainText(str(progress)),
            owner=self,
        )

    def _show_created(self, created: Created) -> None:
        self._coordinator = created.coordinator
        self._end("\n".join([*created.notes, str(created)]))
        self.button(QWizard.WizardButton.BackButton).setEnabled(False)
        self.setButtonText(QWizard.WizardButton.FinishButton, "I have noted the passwords")

    def _end(self, text: str) -> None:
        self._job = None
        self._set_busy(False)
        self.outcome.setPlainText(text)

    def _set_busy(self, is_busy: bool) -> None:
        for button in (QWizard.WizardButton.BackButton, QWizard.WizardButton.FinishButton):
            self.button(button).setEnabled(not is_busy)


def _button(text: str, run: Callable[[], object]) -> QPushButton:
    button = QPushButton(text, autoDefault=False)
    button.clicked.connect(run)
    return button
