"""The status bar: the last message, work that can be cancelled, and the device."""

from PySide6.QtWidgets import QStatusBar, QToolButton

from mammoview.gui.widgets import label
from mammoview.jobs.job import Progress


class StatusBar(QStatusBar):
    def __init__(self) -> None:
        super().__init__(sizeGripEnabled=False)
        self.message, self.device = label(style="quiet"), label(style="quiet")
        self.message.setMinimumWidth(1)
        self.cancel = QToolButton()
        self.cancel.setText("Cancel")
        self.addWidget(self.cancel)
        self.addWidget(self.message, stretch=1)
        self.addPermanentWidget(self.device)
        self.addPermanentWidget(label("Research software, not a medical device", "quiet"))
        self.cancel.hide()

    def say(self, text: str) -> None:
        self.message.setText(text)

    def show_progress(self, progress: Progress | None) -> None:
        self.cancel.setVisible(progress is not None)
        self.say(str(progress or ""))
