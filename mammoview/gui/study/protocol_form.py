"""The designer's fields, each tied to a setting of the protocol."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, get_args

from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QLineEdit, QPlainTextEdit, QWidget

from mammoview.analysis.plan import Endpoint
from mammoview.gui.analysis_fields import Choice, FileField, NumberField
from mammoview.hanging.protocols import protocol_files
from mammoview.settings_files import validated
from mammoview.studies.protocol import AiPlan, AnalysisPlan, Output, PrimaryEndpoint, Protocol

_DESIGNS = {
    "sequential": "Sequential: answer, see the AI, answer again",
    "crossover": "Crossover: two sittings, with a washout between",
    "split-plot": "Split-plot: groups of readers get groups of cases",
    "unaided": "Unaided: no AI",
}
_OUTPUTS = dict(zip(get_args(Output), ("Scores", "Findings", "Grad-CAM", "Attention"), strict=True))


class Lines(QPlainTextEdit):
    def __init__(self, placeholder: str) -> None:
        super().__init__(placeholderText=placeholder, tabChangesFocus=True)

    @property
    def lines(self) -> list[str]:
        return [line.strip() for line in self.toPlainText().splitlines() if line.strip()]


class Checks(QWidget):
    def __init__(self, labels: Mapping[str, str]) -> None:
        super().__init__()
        self.boxes = {word: QCheckBox(text) for word, text in labels.items()}
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for box in self.boxes.values():
            layout.addWidget(box)

    def check_only(self, words: Collection[str]) -> None:
        for word, box in self.boxes.items():
            box.setChecked(word in words)


Field = QLineEdit | QPlainTextEdit | FileField | Choice | Checks | QCheckBox
Page = tuple[str, str, dict[str, tuple[str, Field]]]


def follow_design(fields: Mapping[str, Field]) -> None:
    """Grey out the settings that the chosen design does not use."""
    design, within = fields["design"], fields["within_groups"]
    assert isinstance(design, Choice)
    assert isinstance(within, Choice)

    def follow() -> None:
        is_split = design.word == "split-plot"
        for name in ("groups", "within_groups"):
            fields[name].setEnabled(is_split)
        fields["washout_days"].setEnabled((within if is_split else design).word == "crossover")

    for choice in (design, within):
        choice.currentIndexChanged.connect(lambda _: follow())
    follow()


def make_pages() -> list[Page]:
    """Each page's title, its explanation, and its settings with their labels."""
    return [
        (
            "Cases",
            "The truth table has exam_id, and truth or left and right, with 1 for cancer.",
            {
                "title": ("Title", QLineEdit(placeholderText="Readers see this")),
                "exams": ("Exams", Lines("A folder or manifest on each line")),
                "truth": ("Truth", FileField("CSV or xlsx")),
                "lesions": ("Lesions", FileField("Optional: path, x, y, width, height")),
                "practice": ("Practice cases", Lines("Optional: an exam_id on each line")),
            },
        ),
        (
            "Readers and design",
            "Each reader gets their own order, which follows from the seed.",
            {
                "readers": ("Readers", Lines("A name on each line")),
                "design": ("Design", Choice(_DESIGNS)),
                "groups": ("Split-plot groups", NumberField("The number of groups")),
                "within_groups": (
                    "Within groups",
                    Choice({"crossover": "Crossover", "sequential": "Sequential"}),
                ),
                "washout_days": ("Crossover washout, days", NumberField("The washout")),
                "seed": ("Seed", NumberField("The seed")),
            },
        ),
        (
            "The AI",
            "Its results are computed or imported once, so that every reader sees the same.",
            {
                "ai.outputs": ("Show", Checks(_OUTPUTS)),
                "ai.table": (
                    "Another AI's scores",
                    FileField("Optional: exam_id, score, left, right"),
                ),
                "ai.marks": ("Its marks", FileField("Optional: path, x, y, width, height, score")),
                "ai.highest_score": ("Its highest score", NumberField("The highest score")),
                "ai.on_failure": (
                    "Where it fails",
                    Choice(
                        {
                            "say-so": "Tell the reader that there is no result",
                            "leave-out": "Leave the case out",
                        }
                    ),
                ),
            },
        ),
        (
            "Reading",
            "Readers always give BI-RADS, recall and a score.",
            {
                "instructions": ("Instructions", QPlainTextEdit(tabChangesFocus=True)),
                "questions": (
                    "Extra questions",
                    Lines("One on each line: Confidence | low | high"),
                ),
                "hanging": ("Hanging protocol", Choice({name: name for name in protocol_files()})),
                "idle_seconds": ("Pause when idle for, seconds", NumberField("The idle time")),
            },
        ),
        (
            "Analysis",
            "All of the protocol locks at the first reading or package.",
            {
                "analysis.endpoint": (
                    "Primary endpoint",
                    Choice({e: Endpoint(e).label for e in get_args(PrimaryEndpoint)}),
                ),
                "analysis.unit": ("Unit", Choice({"exam": "Exam", "breast": "Breast"})),
                "analysis.margin": (
                    "Non-inferiority margin",
                    NumberField("The margin", placeholder="None"),
                ),
                "analysis.hit_within_mm": (
                    "A mark hits within, mm",
                    NumberField("The reach of a mark"),
                ),
                "analysis.enriched": ("", QCheckBox("The cases are enriched with cancers")),
            },
        ),
    ]


def read_form(fields: Mapping[str, Field]) -> Protocol:
    content: dict[str, Any] = {}
    for name, field in fields.items():
        if (value := _value(field)) is not None:
            *group, setting = name.split(".")
            (content.setdefault(group[0], {}) if group else content)[setting] = value
    parts = ([part.strip() for part in line.split("|")] for line in content["questions"])
    content["questions"] = [{"text": text, "choices": choices} for text, *choices in parts]
    content["exams"] = [line.strip('"') for line in content["exams"]]
    return validated(Protocol, "The protocol", content).located(Path.cwd())


def fill_form(fields: Mapping[str, Field], protocol: Protocol | None) -> None:
    """With no protocol, the defaults."""
    shown = protocol or Protocol.model_construct(
        design="sequential", ai=AiPlan(), analysis=AnalysisPlan()
    )
    for name, field in fields.items():
        *group, setting = name.split(".")
        value: Any = getattr(getattr(shown, group[0]) if group else shown, setting, None)
        if name == "questions":
            value = [" | ".join([each.text, *each.choices]) for each in value]
        _show(field, value)


def _value(field: Field) -> object:
    match field:
        case NumberField():
            return field.optional()
        case QLineEdit():
            return field.text()
        case Lines():
            return field.lines
        case QPlainTextEdit():
            return field.toPlainText()
        case FileField():
            return field.path
        case Choice():
            return field.word
        case Checks():
            return [word for word, box in field.boxes.items() if box.isChecked()]
    return field.isChecked()


def _show(field: Field, value: Any) -> None:
    match field:
        case NumberField():
            field.setText("" if value is None else f"{value:.15g}")
        case QLineEdit():
            field.setText(value or "")
        case Lines():
            field.setPlainText("\n".join(map(str, value or ())))
        case QPlainTextEdit():
            field.setPlainText(value)
        case FileField():
            field.line.setText(str(value or ""))
        case Choice():
            if field.findData(value) < 0:
                field.addItem(value, value)
            field.choose(value)
        case Checks():
            field.check_only(value)
        case _:
            field.setChecked(value)
