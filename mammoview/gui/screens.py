"""The monitors: their true scale, and a second one for the other breast."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QScreen
from PySide6.QtWidgets import QInputDialog, QWidget

from mammoview.exams.model import Side
from mammoview.gui.settings import Settings

_WIDTH_RANGE_MM = (50, 3000)


def pixels_per_mm(screen: QScreen, settings: Settings) -> float:
    """Device pixels."""
    return screen.size().width() * screen.devicePixelRatio() / _width_mm(screen, settings)


def calibrate(window: QWidget, settings: Settings) -> None:
    """Monitors, and remote desktops above all, can report a wrong size."""
    screen, question = window.screen(), "Width of this screen's picture in millimetres:"
    now = _width_mm(screen, settings)
    width, accepted = QInputDialog.getDouble(window, "True size", question, now, *_WIDTH_RANGE_MM)
    if accepted:
        settings.set(_key(screen), width)


def show_on_other_screen(pane: QWidget, window: QWidget) -> Side:
    """Return the breast that belongs there: the right one on the screen to the reader's left."""
    here = window.screen()
    others = [screen for screen in QGuiApplication.screens() if screen is not here]
    pane.setWindowFlag(Qt.WindowType.Window)
    if not others:  # one desktop can span two monitors
        pane.resize(window.width() // 2, window.height())
        pane.show()
        return Side.LEFT
    other = max(others, key=_pixels)
    pane.setScreen(other)
    pane.setGeometry(other.geometry())
    pane.showFullScreen()
    return Side.RIGHT if other.geometry().x() < here.geometry().x() else Side.LEFT


def _pixels(screen: QScreen) -> float:
    return screen.size().width() * screen.size().height() * screen.devicePixelRatio() ** 2


def _width_mm(screen: QScreen, settings: Settings) -> float:
    return max(settings.get(_key(screen), screen.physicalSize().width()), _WIDTH_RANGE_MM[0])


def _key(screen: QScreen) -> str:
    return f"screens/{screen.name()} {screen.model()} {screen.orientation().name} width"
