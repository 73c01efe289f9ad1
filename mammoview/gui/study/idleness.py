"""Noticing that the reader has gone away."""

from PySide6.QtCore import QCoreApplication, QEvent, QObject, QTimer

_INPUT = frozenset(
    {
        QEvent.Type.ShortcutOverride,
        QEvent.Type.KeyPress,
        QEvent.Type.MouseButtonPress,
        QEvent.Type.MouseMove,
        QEvent.Type.Wheel,
    }
)


class Idleness(QTimer):
    """While it runs, any input starts it afresh."""

    def __init__(self, seconds: float, parent: QObject) -> None:
        super().__init__(parent, singleShot=True, interval=round(1000 * seconds))

    def watch(self, is_on: bool) -> None:
        application = QCoreApplication.instance()
        assert application
        (application.installEventFilter if is_on else application.removeEventFilter)(self)
        (self.start if is_on else self.stop)()

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if event.type() in _INPUT:
            self.start()
        return False
