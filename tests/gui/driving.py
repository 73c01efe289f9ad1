"""What a user does, through real widgets."""

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from mammoview.exams.model import Side


def wait_until_idle(qtbot, window):
    qtbot.waitUntil(lambda: window.review.background.idle, timeout=180_000)


def press(qtbot, window, key):
    qtbot.keyClick(window.light_box.viewports["RCC"], key)


def click(qtbot, button):
    qtbot.mouseClick(button, Qt.MouseButton.LeftButton)


def decide(qtbot, form, reader="Reader A", right="1", left="5", recall="Y", score="90", comment=""):
    for widget, text in (
        (form.reader, reader),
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
        box = QApplication.activeModalWidget()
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
    colour[:70] = colour[-110:] = 0
    return colour


def scores_on_screen(window):
    return {name: label.text() for name, label in window.ai_panel.scores.items()}


def out_of_100(scores):
    return {name: f"{100 * getattr(scores, name):.0f}" for name in ("right", "score", "left")}
