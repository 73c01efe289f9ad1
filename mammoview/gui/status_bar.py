"""The status bar: the last message, the search for exams, and the device."""

from PySide6.QtWidgets import QStatusBar, QToolButton

from mammoview.gui.review import Review
from mammoview.gui.widgets import label
from mammoview.jobs.job import Progress


class StatusBar(QStatusBar):
    def __init__(self, review: Review) -> None:
        super().__init__(sizeGripEnabled=False)
        self._review = review
        self.message, self.device = label(style="quiet"), label(style="quiet")
        self.message.setMinimumWidth(1)
        self._cancel = QToolButton()
        self._cancel.setText("Cancel")
        self.addWidget(self._cancel)
        self.addWidget(self.message, stretch=1)
        self.addPermanentWidget(self.device)
        self.addPermanentWidget(label("Research software, not a medical device", "quiet"))
        self._cancel.hide()
        self._cancel.clicked.connect(review.cancel_opening)
        review.indexing.connect(self._show_indexing)
        review.display_changed.connect(self._show_device)

    def say(self, text: str) -> None:
        self.message.setText(text)

    def _show_indexing(self, progress: Progress | None) -> None:
        self._cancel.setVisible(progress is not None)
        self.say(str(progress or ""))

    def _show_device(self) -> None:
        display, device = self._review.display, self._review.service.device
        if display and display.result:
            self.device.setText(f"Scored on {display.result.device}")
        else:
            self.device.setText(f"AI device: {device}" if device else "")
