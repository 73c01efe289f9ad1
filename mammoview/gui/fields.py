"""Answer fields that work from the keyboard and start with no answer."""

from collections.abc import Mapping

from PySide6.QtCore import QEvent, QRegularExpression
from PySide6.QtGui import QKeyEvent, QRegularExpressionValidator, QWheelEvent
from PySide6.QtWidgets import QComboBox, QLineEdit


class Combo(QComboBox):
    def event(self, event: QEvent) -> bool:
        # Typing 4A or 0 must choose that category, not run the one-key shortcuts A and 0.
        typed = isinstance(event, QKeyEvent) and event.text().isalnum()
        if typed and event.type() is QEvent.Type.ShortcutOverride:
            event.accept()
            return True
        return super().event(event)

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
