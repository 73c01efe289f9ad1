"""Answer fields that work from the keyboard and start with no answer."""

from collections.abc import Mapping

from PySide6.QtCore import QEvent, QRegularExpression, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QRegularExpressionValidator, QWheelEvent
from PySide6.QtWidgets import QComboBox, QLineEdit


def _typed(event: QEvent) -> str:
    held = Qt.KeyboardModifier
    if not isinstance(event, QKeyEvent) or event.modifiers() & (
        held.ControlModifier | held.AltModifier | held.MetaModifier
    ):
        return ""
    return event.text().casefold() if event.text().isalnum() else ""


class Combo(QComboBox):
    chosen_by_mouse = Signal()

    def hidePopup(self) -> None:
        was_clicked = self.view().underMouse()
        super().hidePopup()
        if was_clicked:
            QTimer.singleShot(0, self, self.chosen_by_mouse.emit)

    def event(self, event: QEvent) -> bool:
        # Typing 4A or 0 must choose that category, not run the one-key shortcuts A and 0.
        if event.type() is QEvent.Type.ShortcutOverride and _typed(event):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Qt's own search depends on how fast one types, and can pick 4A for 4."""
        if not (key := _typed(event)):
            super().keyPressEvent(event)
            return
        texts = [self.itemText(row).casefold() for row in range(self.count())]
        code = self.currentText().casefold()[:1]
        rows = [row for row, text in enumerate(texts) if text.startswith(key)]
        if code.isdigit() and key.isalpha():
            rows = [
                row for row, text in enumerate(texts) if text.startswith(f"{code}{key} ")
            ] or rows
        elif key.isalpha():  # the same letter again moves on to the next choice that has it
            rows.sort(key=lambda row: row <= self.currentIndex())
        if rows:
            self.setCurrentIndex(rows[0])
            self.activated.emit(rows[0])

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the panel must not change an answer


class Choice(Combo):
    def __init__(self, name: str, options: Mapping[str, object]) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.set_options(options)

    def set_options(self, options: Mapping[str, object]) -> None:
        self.clear()
        for text, value in {"": None, **options}.items():
            self.addItem(text, value)

    def show_value(self, value: object) -> None:
        self.setCurrentIndex(0 if value is None else self.findData(value))


class ScoreField(QLineEdit):
    def __init__(self, name: str) -> None:
        super().__init__(placeholderText="0 to 100")
        self.setAccessibleName(name)
        self.setValidator(QRegularExpressionValidator(QRegularExpression("[0-9]{0,3}"), self))

    @property
    def value(self) -> int | None:
        return int(self.text()) if self.text() else None

    def show_value(self, value: int | None) -> None:
        if value != self.value:
            self.setText("" if value is None else str(value))


def coded(names: Mapping[str, str]) -> dict[str, str]:
    """Options that begin with their code, so that typing it chooses them."""
    return {f"{code} {name}": code for code, name in names.items()}
