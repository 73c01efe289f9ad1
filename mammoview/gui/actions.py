"""The one table of actions, which feeds the menus, toolbar, shortcuts and help sheet."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QKeySequence

from mammoview.scoring.result import MapKind

if TYPE_CHECKING:
    from mammoview.gui.window import MainWindow

_MOUSE = (("Wheel", "Zoom"), ("Drag", "Pan"), ("Right-drag", "Brightness and contrast"))


@dataclass(frozen=True)
class Action:
    menu: str
    text: str
    keys: str
    run: Callable[["MainWindow"], object]
    toolbar: bool = False
    enabled: Callable[["MainWindow"], bool] = lambda window: window.review.entry is not None
    checked: Callable[["MainWindow"], bool] | None = None


def _always(_: "MainWindow") -> bool:
    return True


def _can_score(window: "MainWindow") -> bool:
    display = window.review.display
    return bool(display and display.can_be_scored)


def _is_scoring(window: "MainWindow") -> bool:
    return bool(window.review.display and window.review.display.progress)


def _lacks_spacing(window: "MainWindow") -> bool:
    entry = window.review.entry
    return bool(entry and any(image.spacing_is_assumed for image in entry.exam.images))


def _map(text: str, keys: str, kind: MapKind) -> Action:
    return Action(
        "AI",
        text,
        keys,
        lambda w: w.review.set_overlay(kind=kind, hidden=False),
        toolbar=True,
        checked=lambda w: w.review.overlay.kind is kind and not w.review.overlay.hidden,
    )


ACTIONS = (
    Action("File", "Open folder…", "Ctrl+O", lambda w: w.open_folder(), True, _always),
    Action("File", "Open files…", "Ctrl+Shift+O", lambda w: w.open_files(), enabled=_always),
    Action("File", "Open demo exams", "", lambda w: w.open_demo(), enabled=_always),
    Action(
        "File", "Skipped files…", "", lambda w: w.show_skipped(), enabled=lambda w: bool(w.skipped)
    ),
    Action("File", "Batch score…", "Ctrl+B", lambda w: w.show_batch(), enabled=_always),
    Action("File", "Quit", "Ctrl+Q", lambda w: w.close(), enabled=_always),
    Action("Exam", "Previous exam", "PgUp", lambda w: w.review.step(-1), toolbar=True),
    Action("Exam", "Next exam", "PgDown", lambda w: w.review.step(1), toolbar=True),
    Action("Exam", "Save decision", "Ctrl+S", lambda w: w.form.save()),
    Action("Exam", "Set pixel spacing…", "", lambda w: w.ask_spacing(), enabled=_lacks_spacing),
    Action("View", "Fit", "=", lambda w: w.light_box.fit(), toolbar=True),
    Action("View", "Zoom in", "+", lambda w: w.light_box.zoom(1.5)),
    Action("View", "Zoom out", "-", lambda w: w.light_box.zoom(1 / 1.5)),
    Action("View", "Invert", "I", lambda w: w.light_box.invert(), toolbar=True),
    Action("View", "Next grey curve", "W", lambda w: w.light_box.next_curve()),
    Action("View", "Reset grey curve", "0", lambda w: w.light_box.reset_tone()),
    _map("Grad-CAM", "G", MapKind.GRADCAM),
    Action("AI", "Grad-CAM of the next patch size", "P", lambda w: w.review.next_gradcam_part()),
    _map("Attention", "A", MapKind.ATTENTION),
    _map("Links between views", "L", MapKind.LINKS),
    Action(
        "AI",
        "Findings",
        "F",
        lambda w: w.review.set_overlay(findings=not w.review.overlay.findings),
        toolbar=True,
        checked=lambda w: w.review.overlay.findings,
    ),
    Action(
        "AI",
        "Hide overlay",
        "H",
        lambda w: w.review.set_overlay(hidden=not w.review.overlay.hidden),
        toolbar=True,
        checked=lambda w: w.review.overlay.hidden,
    ),
    Action("AI", "Score this exam", "F5", lambda w: w.review.score(), enabled=_can_score),
    Action("AI", "Stop scoring", "", lambda w: w.review.cancel_scoring(), enabled=_is_scoring),
    Action("AI", "Models…", "", lambda w: w.models_dialog.present(), enabled=_always),
    Action("Help", "Keys and mouse…", "F1", lambda w: w.show_keys(), enabled=_always),
    Action("Help", "About MammoView…", "", lambda w: w.show_about(), enabled=_always),
)


def install_actions(window: "MainWindow") -> dict[str, QAction]:
    """Fill the menus and the toolbar; the result is keyed by each action's text."""
    toolbar = window.addToolBar("Tools")
    toolbar.setMovable(False)
    toolbar.toggleViewAction().setVisible(False)
    installed = {}
    for title in dict.fromkeys(action.menu for action in ACTIONS):
        menu = window.menuBar().addMenu(f"&{title}")
        for action in (action for action in ACTIONS if action.menu == title):
            item = installed[action.text] = menu.addAction(action.text)
            item.setShortcut(QKeySequence(action.keys))
            item.setToolTip(f"{item.iconText()} ({_native(action.keys)})")
            item.setCheckable(action.checked is not None)
            item.triggered.connect(lambda _=False, run=action.run: run(window))
            if action.toolbar:
                toolbar.addAction(item)
        if any(action.toolbar for action in ACTIONS if action.menu == title):
            toolbar.addSeparator()
    return installed


def refresh_actions(window: "MainWindow") -> None:
    for action in ACTIONS:
        item = window.commands[action.text]
        item.setEnabled(action.enabled(window))
        item.setChecked(bool(action.checked and action.checked(window)))


def help_sheet() -> str:
    keys = [(_native(action.keys), action.text.rstrip("…")) for action in ACTIONS if action.keys]
    return "\n".join(f"{key}\t{text}" for key, text in (*keys, *_MOUSE))


def _native(keys: str) -> str:
    return QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)
