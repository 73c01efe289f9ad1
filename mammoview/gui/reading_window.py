"""What the ordinary window and a reader study's window share: the images, the AI and the form."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import (
    QDockWidget,
    QHBoxLayout,
    QMainWindow,
    QScrollArea,
    QSizePolicy,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from mammoview.errors import MammoViewError
from mammoview.exams.model import Exam, Side
from mammoview.gui import screens
from mammoview.gui.actions import Action, Commands
from mammoview.gui.ai_panel import AiPanel
from mammoview.gui.decision_form import DecisionForm
from mammoview.gui.desk import Desk
from mammoview.gui.keys_dialog import KeysDialog
from mammoview.gui.light_box import LightBox
from mammoview.gui.settings import Settings
from mammoview.gui.status_bar import StatusBar
from mammoview.gui.step_bar import StepBar
from mammoview.gui.tools import Tools
from mammoview.gui.viewer_actions import viewer_actions
from mammoview.gui.viewing import Viewing
from mammoview.gui.widgets import confirm, label
from mammoview.hanging.protocols import HangingProtocol

_PANEL_WIDTH_IN_LETTERS = 40


class ReadingWindow(QMainWindow):
    """A subclass says what may be saved and stores it, and calls `install` when it is built."""

    commands: Commands

    def __init__(
        self,
        protocol: HangingProtocol,
        categories: Mapping[str, str],
        questions: Mapping[str, Sequence[str]],
        by_breast: bool = False,
    ) -> None:
        super().__init__()
        self.setWindowTitle("MammoView")
        self.settings, self._by_breast = Settings(), by_breast
        self.viewing = Viewing(protocol, self)
        self.desk = Desk(self.viewing)
        self.light_box = LightBox(self.viewing, self.desk, self.settings, self)
        self.tools = Tools(self.light_box, self.viewing, self.desk, self.settings)
        self.step_bar = StepBar(self.viewing, self.desk)
        self.ai_panel = AiPanel(self.viewing)
        self.form = DecisionForm(self.viewing, self.desk, categories, questions, by_breast)
        self.heading, self.status = label(style="patient"), StatusBar()
        self.heading.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.toolbar = self.addToolBar("Tools")
        self.toolbar.setObjectName("tools")
        self.toolbar.setMovable(False)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.is_portrait = self.screen().size().height() > self.screen().size().width()
        areas = Qt.DockWidgetArea
        area = areas.BottomDockWidgetArea if self.is_portrait else areas.RightDockWidgetArea
        self.panel = self.add_dock("Decision", self._side_panel(), area)
        self.reading_page = QWidget()
        self.reading_layout = QVBoxLayout(self.reading_page)
        self.reading_layout.setContentsMargins(0, 0, 0, 0)
        self.reading_layout.setSpacing(0)
        self.reading_layout.addWidget(self.step_bar)
        self.reading_layout.addWidget(self.light_box.pane, stretch=1)
        self.pages = QStackedWidget()
        self.pages.addWidget(self.reading_page)
        self.setCentralWidget(self.pages)
        self.setStatusBar(self.status)
        self._state_before_full_screen = QByteArray()
        self.form.save_button.clicked.connect(lambda: self.save(then_next=True))
        self.form.left_for_images.connect(self.light_box.pane.setFocus)
        self.viewing.exam_changed.connect(self._leave_form)
        self.light_box.first_shown.connect(
            self.step_bar.refresh, Qt.ConnectionType.QueuedConnection
        )
        self.desk.marked.connect(self._describe_mark)
        self.light_box.second.closed.connect(lambda: self.light_box.use_second(None))

    def install(self, before: Sequence[Action], after: Sequence[Action]) -> None:
        """The window's own actions go before and after the shared ones in each menu."""
        self.commands = Commands(self, self.toolbar, [*before, *viewer_actions(self), *after])
        self.light_box.second.addActions(list(self.commands.values()))
        self.toolbar.addWidget(self.heading)
        self.heading.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.heading.setMinimumWidth(1)  # a long name must not widen the window
        for signal in (self.light_box.changed, self.tools.changed, self.panel.visibilityChanged):
            signal.connect(lambda *_: self.commands.refresh())
        self.commands.refresh()

    def add_dock(self, title: str, content: QWidget, area: Qt.DockWidgetArea) -> QDockWidget:
        dock = QDockWidget(title, self)
        dock.setObjectName(title)
        dock.setFeatures(QDockWidget.DockWidgetFeature.DockWidgetMovable)
        dock.setTitleBarWidget(QWidget())
        dock.setWidget(content)
        self.addDockWidget(area, dock)
        return dock

    def present(self) -> None:
        """Show the window where it was last time, or else over the whole screen."""
        if self.restoreGeometry(self.settings.get("window/geometry", QByteArray())):
            self.setWindowState(self.windowState() & ~Qt.WindowState.WindowFullScreen)
            self.show()
        else:
            self.resize(self.screen().availableSize())
            self.showMaximized()
        if self.settings.get("window/two_monitors", False):
            self.toggle_second_screen()

    def check_can_save(self, exam: Exam) -> bool:
        """False if there is nothing to save; MammoViewError if something is missing."""
        raise NotImplementedError

    def store(self, then_next: bool) -> None:
        raise NotImplementedError

    def save(self, then_next: bool = False) -> None:
        display, work = self.viewing.display, self.desk.work
        if display is None or self.desk.locked:
            return
        try:
            is_new = self.check_can_save(display.exam)
        except MammoViewError as error:
            self.desk.report(problem=f"Not saved. {error}")
            self.panel.show()
            return
        doubts = work.decision.relabelled(display.exam).doubts
        if unseen := ", ".join(image.label for image in work.draft.unseen(display.exam)):
            doubts.append(f"These images have not been shown: {unseen}.")
        if any(image.needs_assignment for image in display.exam.images):
            doubts.append("An image's side or view is not known.")
        if is_new and doubts and not confirm(self, "\n".join(doubts), "Save anyway"):
            return
        if work is self.desk.work:  # another exam can have arrived behind the question
            if then_next:
                self.light_box.pane.setFocus()
            self.store(then_next)

    def start_deciding(self) -> None:
        self.panel.show()
        self.activateWindow()
        self.form.start()

    def fill_in_as_normal(self) -> None:
        """Only the answers that are still blank."""
        if display := self.viewing.display:
            right, left = ("1" if side in display.exam.sides else None for side in Side)
            normal = {"birads_right": right, "birads_left": left, "recall": False, "score": 0}
            given = self.desk.decision
            if self._by_breast:
                pairs = zip(given.breast_scores, (right, left), strict=True)
                self.desk.edit(breast_scores=tuple(s or 0 if imaged else s for s, imaged in pairs))
            self.desk.edit(**{n: value for n, value in normal.items() if getattr(given, n) is None})
            self.panel.show()

    def put_tools_down(self) -> None:
        self.tools.choose(None)
        if self.tools.has_loupe:
            self.tools.toggle_loupe()
        self.light_box.pane.setFocus()

    def toggle_panel(self) -> None:
        self.panel.setVisible(not self.panel.isVisible())

    def toggle_full_screen(self) -> None:
        entering = not self.isFullScreen()
        if entering:
            self._state_before_full_screen = self.saveState()
            for widget in (self.toolbar, *self.findChildren(QDockWidget)):
                widget.hide()
            self.status.say("F11 leaves full screen.")
        else:
            self.restoreState(self._state_before_full_screen)
        self.menuBar().setVisible(not entering)
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def toggle_second_screen(self) -> None:
        second = self.light_box.second
        if second.isVisible():
            second.close()
        else:
            self.light_box.use_second(screens.show_on_other_screen(second, self))
            self.activateWindow()

    def show_keys(self) -> None:
        KeysDialog(self.commands.table, self).show()

    def closeEvent(self, _: QCloseEvent) -> None:
        if self.isFullScreen():
            self.toggle_full_screen()
        self.settings.set("window/geometry", self.saveGeometry())
        self.settings.set("window/two_monitors", self.light_box.second.isVisible())
        self.settings.flush()
        self.light_box.second.hide()
        self.viewing.background.shut_down()

    def _leave_form(self) -> None:
        """A key that is meant for the new images must not become an answer."""
        if self.form.isAncestorOf(self.focusWidget() or self):
            self.light_box.pane.setFocus()

    def _describe_mark(self) -> None:
        self.panel.show()
        self.activateWindow()
        self.form.mark_kind.setFocus()

    def _side_panel(self) -> QWidget:
        """Beside the images, or under them on a portrait screen."""
        panel, portrait = QWidget(), self.is_portrait
        layout = QHBoxLayout(panel) if portrait else QVBoxLayout(panel)
        layout.setContentsMargins(8, 4, 8, 4)
        layout.setSpacing(24 if portrait else 8)
        for widget in (self.ai_panel, self.form):
            layout.addWidget(widget, alignment=Qt.AlignmentFlag.AlignTop, stretch=int(portrait))
        layout.addStretch(int(not portrait))
        side = QScrollArea(widgetResizable=True)
        side.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        side.setWidget(panel)
        if portrait:
            side.setMinimumHeight(self.fontMetrics().height() * 21)
        else:
            side.setFixedWidth(self.fontMetrics().averageCharWidth() * _PANEL_WIDTH_IN_LETTERS)
        return side
