"""What a user does, through real widgets."""

import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QImage, QWheelEvent
from PySide6.QtWidgets import QApplication

from mammoview.exams.model import Side
from mammoview.gui.entries import COLUMNS
from mammoview.store.readings import readings_of


def wait_until_idle(qtbot, window):
    qtbot.waitUntil(lambda: window.viewing.background.idle, timeout=180_000)
    QApplication.processEvents()  # paints


def press(qtbot, window, key, control=False):
    modifier = Qt.KeyboardModifier.ControlModifier if control else Qt.KeyboardModifier.NoModifier
    window.activateWindow()  # no window manager does this after a dialog
    qtbot.waitUntil(window.isActiveWindow)
    window.light_box.pane.setFocus()
    qtbot.keyClick(window.light_box.pane, key, modifier)


def type_keys(qtbot, text):
    """Each key goes where the keyboard is."""
    special = {"\t": Qt.Key.Key_Tab, "\r": Qt.Key.Key_Return}
    for key in text:
        qtbot.keyClick(QApplication.focusWidget(), special.get(key, key))


def viewport(window, name):
    return next(each for each in window.light_box.viewports if each.captions.title == name)


def titles(window):
    return [each.captions.title for each in window.light_box.viewports]


def drag(qtbot, widget, start, end, button=Qt.MouseButton.LeftButton):
    first, last = (QPoint(*map(round, point)) for point in (start, end))
    qtbot.mousePress(widget, button, pos=first)
    qtbot.mouseMove(widget, last)
    qtbot.mouseRelease(widget, button, pos=last)


def wheel(widget, point, notches, modifier=Qt.KeyboardModifier.NoModifier):
    at, turn = QPointF(*point), QPoint(0, 120 * notches)
    rest = Qt.MouseButton.NoButton, modifier, Qt.ScrollPhase.NoScrollPhase, False
    QApplication.sendEvent(widget, QWheelEvent(at, at, QPoint(), turn, *rest))


def save(qtbot, window):
    press(qtbot, window, "s", control=True)
    wait_until_idle(qtbot, window)


def column(window, title):
    model = window.worklist.table.model()
    number = list(COLUMNS).index(title)
    return [model.index(row, number).data() for row in range(model.rowCount())]


def readings(window, row=0):
    return readings_of(window.review.database, window.review.entries.all[row].exam, None)


def click(qtbot, button):
    qtbot.mouseClick(button, Qt.MouseButton.LeftButton)


def decide(
    qtbot, window, reader="Reader A", right="1", left="5", recall="Y", score="90", comment=""
):
    form = window.form
    if reader and not window.reader.text():
        qtbot.keyClicks(window.reader, f"{reader}\r")
        wait_until_idle(qtbot, window)
    for widget, text in (
        (form.birads[Side.RIGHT], right),
        (form.birads[Side.LEFT], left),
        (form.recall, recall),
        (form.score, score),
        (form.comment, comment),
    ):
        widget.setFocus()
        qtbot.keyClicks(widget, text)


def answer_next_question(text):
    def answer():
        if (box := QApplication.activeModalWidget()) is None:
            QTimer.singleShot(5, answer)
            return
        next(button for button in box.buttons() if text in button.text()).click()

    QTimer.singleShot(0, answer)


def screen(viewport):
    """The red, green and blue that the viewport really shows."""
    image = viewport.grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits(), dtype=int).reshape(image.height(), image.width(), 4)[..., :3]


def coloured(viewport):
    """How far each pixel is from grey, leaving out the corner text."""
    pixels = screen(viewport)
    colour = np.ptp(pixels, axis=2)
    colour[:100] = colour[-110:] = colour[:, :1] = colour[:, -1:] = 0
    return colour


def scores_on_screen(window):
    return {name: label.text() for name, label in window.ai_panel.scores.items()}


def out_of_100(scores):
    return {name: f"{100 * getattr(scores, name):.0f}" for name in ("right", "score", "left")}
