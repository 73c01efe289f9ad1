"""A window's one table of actions feeds its menus, toolbar, shortcuts and help sheet."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtGui import QAction, QIcon, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QToolBar

from mammoview.gui.widgets import literal
from mammoview.locations import RESOURCES

MENUS = ("File", "Exam", "View", "Tools", "AI", "Study", "Help")
_TOOLBAR_ORDER = ("File", "Exam", "Study", "View", "Tools", "AI")


@dataclass(frozen=True)
class Option:
    text: str
    run: Callable[[], object]
    checked: bool | None = None


@dataclass(frozen=True)
class Action:
    menu: str
    text: str
    keys: str = ""
    run: Callable[[], object] | None = None
    icon: str = ""
    """With one, the action is also on the toolbar."""
    enabled: Callable[[], object] = lambda: True
    checked: Callable[[], bool] | None = None
    options: Callable[[], Iterable[Option]] | None = None
    """For a submenu, which is filled as it opens."""
    starts_group: bool = False

    @property
    def native_keys(self) -> str:
        return QKeySequence(self.keys).toString(QKeySequence.SequenceFormat.NativeText)


class Commands(dict[str, QAction]):
    """By each action's text."""

    def __init__(self, window: QMainWindow, toolbar: QToolBar, table: Sequence[Action]) -> None:
        super().__init__()
        self.table = table
        for title in MENUS:
            if actions := [action for action in table if action.menu == title]:
                menu = window.menuBar().addMenu(f"&{title}")
                for action in actions:
                    self[action.text] = self._add(action, menu)
        # The window holds them too, so that their keys work while the menus are hidden.
        window.addActions(list(self.values()))
        for title in _TOOLBAR_ORDER:
            if shown := [self[each.text] for each in table if each.menu == title and each.icon]:
                toolbar.addActions(shown)
                toolbar.addSeparator()

    def refresh(self) -> None:
        for action in self.table:
            self[action.text].setEnabled(bool(action.enabled()))
            if action.checked:
                self[action.text].setChecked(action.checked())

    def _add(self, action: Action, menu: QMenu) -> QAction:
        if action.starts_group:
            menu.addSeparator()
        if action.options:
            submenu = menu.addMenu(action.text)
            submenu.aboutToShow.connect(partial(_list_options, submenu, action.options))
            return submenu.menuAction()
        item = menu.addAction(action.text)
        item.setShortcut(QKeySequence(action.keys))
        item.setToolTip(f"{item.iconText()} ({action.native_keys})" if action.keys else action.text)
        item.setCheckable(action.checked is not None)
        item.setAutoRepeat(action.menu == "View")  # a held key must not save or skip exams
        item.triggered.connect(partial(self._run, action))
        if action.icon:
            item.setIcon(QIcon(str(RESOURCES / "icons" / f"{action.icon}.svg")))
            item.setIconVisibleInMenu(action.checked is None)
        return item

    def _run(self, action: Action, _: bool = False) -> None:
        assert action.run
        action.run()
        self.refresh()


def _list_options(menu: QMenu, options: Callable[[], Iterable[Option]]) -> None:
    menu.clear()
    for option in options():
        item = menu.addAction(literal(option.text))
        item.setCheckable(option.checked is not None)
        item.setChecked(bool(option.checked))
        item.triggered.connect(lambda _=False, run=option.run: run())
