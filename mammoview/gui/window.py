"""The main window."""

from pathlib import Path

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import (
    QFileDialog,
    QHBoxLayout,
    QInputDialog,
    QMainWindow,
    QPushButton,
    QScrollArea,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

import mammoview
from mammoview.exams.demo import demo_folders
from mammoview.exams.model import SPACING_RANGE_MM, Index, Skipped
from mammoview.gui.actions import help_sheet, install_actions, refresh_actions
from mammoview.gui.ai_panel import AiPanel
from mammoview.gui.batch_dialog import BatchDialog
from mammoview.gui.decision_form import DecisionForm
from mammoview.gui.light_box import LightBox
from mammoview.gui.models_dialog import ModelsDialog
from mammoview.gui.review import Review
from mammoview.gui.status_bar import StatusBar
from mammoview.gui.widgets import confirm, label, tell
from mammoview.gui.worklist import Worklist
from mammoview.jobs.scoring import ScoringService
from mammoview.locations import data_folder
from mammoview.scoring.models import Models
from mammoview.store.database import Database

_PANEL_WIDTH_IN_LETTERS = 46


class MainWindow(QMainWindow):
    review: Review
    light_box: LightBox
    form: DecisionForm
    models_dialog: ModelsDialog

    def __init__(self, models: Models) -> None:
        super().__init__()
        self.setWindowTitle("MammoView")
        self.skipped: tuple[Skipped, ...] = ()
        self._settings = QSettings(str(data_folder() / "settings.ini"), QSettings.Format.IniFormat)
        database = Database()
        self.review = review = Review(database, ScoringService(models, database), self)
        review.reader = str(self._settings.value("reader", ""))

        self.light_box = LightBox(review)
        self.worklist = Worklist(review)
        self.ai_panel = AiPanel(review)
        self.form = DecisionForm(review)
        self.batch_dialog = BatchDialog(review, self)
        self.models_dialog = ModelsDialog(review, self)
        self.status = StatusBar(review)
        self.heading, self.extras = label(style="patient"), label(style="warning", wrap=True)
        self.commands = install_actions(self)
        self._pages = QStackedWidget()
        self._pages.addWidget(self._welcome_page())
        self._pages.addWidget(self._reading_page())
        self.setCentralWidget(self._pages)
        self.setStatusBar(self.status)

        review.entry_chosen.connect(self._show_exam)
        review.display_changed.connect(lambda: refresh_actions(self))
        review.readings_changed.connect(lambda: self._settings.setValue("reader", review.reader))
        review.indexed.connect(self._report_index)
        review.failed.connect(lambda reason: tell(self, reason))
        self.batch_dialog.ended.connect(lambda text: self.status.say(f"Batch: {text}"))
        refresh_actions(self)

    def open_folder(self) -> None:
        if chosen := QFileDialog.getExistingDirectory(self, "Open folder"):
            self.review.open([Path(chosen)])

    def open_files(self) -> None:
        chosen, _ = QFileDialog.getOpenFileNames(self, "Open images, a DICOMDIR or a manifest")
        if chosen:
            self.review.open([Path(each) for each in chosen])

    def open_demo(self) -> None:
        self.review.open(demo_folders())

    def ask_spacing(self) -> None:
        question = (
            "Millimetres between pixels, for this exam's images that state none\n(0 to assume):"
        )
        display = self.review.display
        shown = list(display.loaded.images.values()) if display and display.loaded else []
        now = shown[0].spacing.row_mm if shown else 0
        millimetres, accepted = QInputDialog.getDouble(
            self, "Pixel spacing", question, now, 0, SPACING_RANGE_MM[1], 4, step=0.005
        )
        if accepted:
            try:
                self.review.set_spacing(millimetres or None)
            except mammoview.MammoViewError as error:
                tell(self, str(error))

    def show_batch(self) -> None:
        self.batch_dialog.show()
        self.batch_dialog.activateWindow()

    def show_skipped(self, summary: str = "") -> None:
        ranked = sorted(self.skipped, key=lambda file: not file.failed)
        lines = "\n".join(f"{file.path}: {file.reason}" for file in ranked)
        tell(self, summary or f"Files skipped when last opening: {len(ranked)}.", lines)

    def show_keys(self) -> None:
        tell(self, help_sheet())

    def show_about(self) -> None:
        tell(self, f"{mammoview.__doc__}\n\nVersion {mammoview.__version__}. Data: {data_folder()}")

    def closeEvent(self, event: QCloseEvent) -> None:
        unsaved = [entry.exam.title for entry in self.review.entries if entry.draft]
        losses = [f"Decisions not saved: {', '.join(unsaved[:10])}."] if unsaved else []
        if self.batch_dialog.running:
            losses.append("A batch is running. Quitting saves the rows scored so far.")
        if losses and not confirm(self, "\n".join(losses), "Quit anyway"):
            event.ignore()
            return
        self.batch_dialog.close()
        self.models_dialog.close()
        self.review.background.shut_down()
        self._settings.sync()

    def _show_exam(self) -> None:
        if entry := self.review.entry:
            exam = entry.exam
            self.heading.setText(
                exam.title if exam.patient_id else f"{exam.title}  ({exam.folder})"
            )
            self.extras.setText(f"Not shown: {', '.join(image.label for image in exam.extras)}")
            self.extras.setVisible(bool(exam.extras))
            if self._pages.currentIndex() == 0:
                self._pages.setCurrentIndex(1)
                next(iter(self.light_box.viewports.values())).setFocus()

    def _report_index(self, index: Index) -> None:
        self.skipped = index.skipped
        refresh_actions(self)
        self.status.say(f"Exams opened: {len(index.exams)}. Files skipped: {len(index.skipped)}.")
        failed = [file for file in index.skipped if file.failed]
        if failed:
            first = f"{failed[0].path.name}: {failed[0].reason}"
            self.show_skipped(f"Files that could not be opened: {len(failed)}.\n\n{first}")
        elif not index.exams:
            self.show_skipped("No mammograms were found.")

    def _welcome_page(self) -> QWidget:
        page = QWidget()
        layout = QVBoxLayout(page)
        layout.setAlignment(Qt.AlignmentFlag.AlignCenter)
        layout.addWidget(label("MammoView", "score"))
        layout.addWidget(
            label("Open DICOM, PNG, JPEG, TIFF or PGM images, or a manifest.", "quiet")
        )
        for text in ("Open folder…", "Open files…", "Open demo exams"):
            button = QPushButton(text)
            button.clicked.connect(self.commands[text].trigger)
            layout.addWidget(button)
        return page

    def _reading_page(self) -> QWidget:
        panel = QWidget()
        column = QVBoxLayout(panel)
        column.setSpacing(8)
        column.addWidget(self.worklist, stretch=1)
        column.addWidget(self.ai_panel)
        column.addWidget(self.form)
        side = QScrollArea(widgetResizable=True)
        side.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        side.setFixedWidth(self.fontMetrics().averageCharWidth() * _PANEL_WIDTH_IN_LETTERS)
        side.setWidget(panel)
        images = QVBoxLayout()
        self.heading.setMinimumWidth(1)  # a long name must not widen the window
        images.addWidget(self.heading)
        images.addWidget(self.extras)
        images.addWidget(self.light_box, stretch=1)
        page = QWidget()
        layout = QHBoxLayout(page)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(images, stretch=1)
        layout.addWidget(side)
        return page
