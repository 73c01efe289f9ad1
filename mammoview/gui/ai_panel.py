"""The scores, what they are worth, and the overlay's legend."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QProgressBar, QSlider, QVBoxLayout, QWidget

from mammoview.gui.viewing import Viewing
from mammoview.gui.widgets import label
from mammoview.hanging.overlay import CLEAR_BELOW
from mammoview.scoring.wording import out_of_100


class Legend(QWidget):
    """The colours as they look over mid-grey tissue."""

    def __init__(self, viewing: Viewing) -> None:
        super().__init__()
        self._viewing = viewing
        self.setFixedHeight(12 + self.fontMetrics().height())

    def paintEvent(self, _: QPaintEvent) -> None:
        overlay = self._viewing.overlay
        if (style := self._viewing.styles.get(overlay.kind)) is None:
            return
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
    def __init__(self, viewing: Viewing) -> None:
        super().__init__()
        self._viewing = viewing
        self.scores = {name: label(style="score") for name in ("right", "score", "left")}
        self.status = label(wrap=True)
        self.warnings = label(style="warning", wrap=True)
        self.about = label(style="quiet", wrap=True)
        self.opacity = QSlider(Qt.Orientation.Horizontal)
        self.opacity.setRange(10, 100)
        self.opacity.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.opacity.setAccessibleName("Overlay opacity")
        self.opacity.setValue(round(100 * viewing.overlay.opacity))
        self.opacity.valueChanged.connect(
            lambda percent: viewing.set_overlay(opacity=percent / 100)
        )
        self._progress = QProgressBar(textVisible=False)
        sizing = self._progress.sizePolicy()
        sizing.setRetainSizeWhenHidden(True)
        self._progress.setSizePolicy(sizing)
        self._legend, self._meaning = Legend(viewing), label(style="quiet", wrap=True)

        scores = QGridLayout()
        scores.setVerticalSpacing(0)
        for column, title in enumerate(("Right", "Exam", "Left")):
            scores.addWidget(
                [*self.scores.values()][column], 0, column, Qt.AlignmentFlag.AlignCenter
            )
            scores.addWidget(label(title, "quiet"), 1, column, Qt.AlignmentFlag.AlignCenter)
        self._map = QWidget()
        about_map = QGridLayout(self._map)
        about_map.setContentsMargins(0, 4, 0, 0)
        about_map.setVerticalSpacing(4)
        about_map.addWidget(self._legend, 0, 0, 1, 2)
        about_map.addWidget(self._meaning, 1, 0, 1, 2)
        about_map.addWidget(label("Opacity"), 2, 0)
        about_map.addWidget(self.opacity, 2, 1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(label("AI suspicion, 0 to 100", "heading"))
        layout.addLayout(scores)
        for widget in (self._progress, self.status, self.warnings, self.about, self._map):
            layout.addWidget(widget)
        viewing.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        viewing, display = self._viewing, self._viewing.display
        result = display.result if display else None
        progress = display.progress if display else None
        scores = result.scores if display and result and not display.scores_hidden else None
        for name, number in self.scores.items():
            number.setText(out_of_100(getattr(scores, name, None)))
        if scores:
            parts = {viewing.multiview_title: scores.transformer, "DenseNet": scores.multipatch}
            named = [f"{name} {out_of_100(score)}" for name, score in parts.items()]
            self.status.setText(", ".join(named) if viewing.multiview_title else "")
        elif progress:
            self.status.setText(f"{progress.activity}…")
            self._progress.setRange(0, progress.total)
            self._progress.setValue(progress.done)
        else:
            self.status.setText(display.ai_status if display else "")
        self._progress.setVisible(progress is not None)
        problems = [*(result.warnings if result else ()), display.failure if display else ""]
        self.warnings.setText(viewing.discreet("\n".join(filter(None, problems))))
        self.warnings.setVisible(bool(self.warnings.text()))
        self.about.setText(viewing.about_ai)
        style = viewing.styles.get(viewing.overlay.kind)
        self._map.setVisible(style is not None)
        self._meaning.setText(f"{style.title}: {style.meaning}." if style else "")
        self._legend.update()
