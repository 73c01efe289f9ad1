"""The scores, what they are worth, and the overlay's legend."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QProgressBar, QSlider, QVBoxLayout, QWidget

from mammoview.gui.review import Review
from mammoview.gui.widgets import label
from mammoview.hanging.overlay import CLEAR_BELOW
from mammoview.scoring.wording import summarise

_NO_SCORE = "\N{EN DASH}"


class Legend(QWidget):
    """The colours as they look over mid-grey tissue."""

    def __init__(self, review: Review) -> None:
        super().__init__()
        self._review = review
        self.setFixedHeight(12 + self.fontMetrics().height())

    def paintEvent(self, _: QPaintEvent) -> None:
        overlay = self._review.overlay
        style = self._review.styles[overlay.kind]
        scale, colours = style.full_scale, style.colours
        bar = self.rect().adjusted(0, 0, 0, -self.fontMetrics().height() - 2)
        with QPainter(self) as painter:
            painter.fillRect(bar, QColor("#606060"))
            painter.setOpacity(overlay.opacity)
            painter.drawImage(bar, QImage(colours.data, 256, 1, QImage.Format.Format_RGBA8888))
            painter.setOpacity(1)
            bottom = Qt.AlignmentFlag.AlignBottom
            threshold = self.rect().adjusted(round(CLEAR_BELOW * self.width()), 0, 0, 0)
            painter.drawText(self.rect(), bottom, "0")
            painter.drawText(threshold, bottom, f"{CLEAR_BELOW * scale:.2g}")
            painter.drawText(self.rect(), bottom | Qt.AlignmentFlag.AlignRight, f"≥ {scale:.3g}")


class AiPanel(QWidget):
    def __init__(self, review: Review) -> None:
        super().__init__()
        self._review = review
        self.scores = {name: label(style="score") for name in ("right", "score", "left")}
        self.status = label(wrap=True)
        self.warnings = label(style="warning", wrap=True)
        self.about = label(style="quiet", wrap=True)
        self.opacity = QSlider(Qt.Orientation.Horizontal)
        self.opacity.setRange(10, 100)
        self.opacity.setAccessibleName("Overlay opacity")
        self.opacity.setValue(round(100 * review.overlay.opacity))
        self.opacity.valueChanged.connect(lambda percent: review.set_overlay(opacity=percent / 100))
        self._progress = QProgressBar(textVisible=False)
        sizing = self._progress.sizePolicy()
        sizing.setRetainSizeWhenHidden(True)
        self._progress.setSizePolicy(sizing)
        self._legend, self._meaning = Legend(review), label(style="quiet", wrap=True)

        scores = QGridLayout()
        scores.setVerticalSpacing(0)
        for column, title in enumerate(("Right", "Exam", "Left")):
            scores.addWidget(
                [*self.scores.values()][column], 0, column, Qt.AlignmentFlag.AlignCenter
            )
            scores.addWidget(label(title, "quiet"), 1, column, Qt.AlignmentFlag.AlignCenter)
        opacity = QHBoxLayout()
        opacity.addWidget(label("Opacity"))
        opacity.addWidget(self.opacity)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(label("AI suspicion, 0 to 100", "heading"))
        layout.addLayout(scores)
        for widget in (self._progress, self.status, self.warnings, self.about):
            layout.addWidget(widget)
        layout.addSpacing(4)
        layout.addWidget(self._legend)
        layout.addWidget(self._meaning)
        layout.addLayout(opacity)
        review.display_changed.connect(self._refresh)
        review.models_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        display, models = self._review.display, self._review.service.models
        self.about.setText(f"Not the chance of cancer. {summarise(models)}")
        result = display.result if display else None
        progress = display.progress if display else None
        for name, number in self.scores.items():
            number.setText(_out_of_100(getattr(result.scores, name) if result else None))
        if result:
            views = models.transformer.card.architecture.title
            self.status.setText(
                f"{views} {_out_of_100(result.scores.transformer)}, "
                f"DenseNet {_out_of_100(result.scores.multipatch)}"
            )
        elif progress:
            self.status.setText(f"{progress.activity}…")
            self._progress.setRange(0, progress.total)
            self._progress.setValue(progress.done)
        else:
            self.status.setText(display.ai_status if display else "")
        self._progress.setVisible(progress is not None)
        problems = [*(result.warnings if result else ()), display.failure if display else ""]
        self.warnings.setText("\n".join(filter(None, problems)))
        self.warnings.setVisible(bool(self.warnings.text()))
        style = self._review.styles[self._review.overlay.kind]
        self._meaning.setText(f"{style.title}: {style.meaning}.")
        self._legend.update()


def _out_of_100(score: float | None) -> str:
    return _NO_SCORE if score is None else f"{100 * score:.0f}"
