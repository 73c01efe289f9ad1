"""The protocol: all that a study fixes before its first reading."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from mammoview.settings_files import Strict, read_toml, validated
from mammoview.store.records import reader_key

T = TypeVar("T")
UNAIDED, AIDED = "unaided", "aided"


def _word(value: object) -> object:
    return "-".join(value.lower().replace("_", " ").split()) if isinstance(value, str) else value


def _several(value: object) -> object:
    return [value] if isinstance(value, str) else value


Word = Annotated[T, BeforeValidator(_word)]
Several = Annotated[tuple[T, ...], BeforeValidator(_several)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Design = Literal["unaided", "sequential", "crossover", "split-plot"]
Output = Literal["scores", "findings", "gradcam", "attention"]
PrimaryEndpoint = Literal["auc", "sensitivity", "specificity", "recall-rate", "wafroc"]
Unit = Literal["exam", "breast"]


class Question(Strict):
    text: Text
    choices: tuple[Text, ...] = Field(default=(), max_length=50)
    """With none, the answer is free text and may be left out."""


class AiPlan(Strict):
    outputs: Several[Word[Output]] = Field(default=("scores", "findings"), min_length=1)
    table: Path | None = None
    """Another AI's scores, in place of MammoView's."""
    marks: Path | None = None
    """Its marks."""
    highest_score: float = Field(default=1.0, gt=0)
    """In those tables."""
    on_failure: Word[Literal["say-so", "leave-out"]] = "say-so"

    @model_validator(mode="before")
    @classmethod
    def _outputs_follow_the_tables(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("table") and not given.get("marks"):
            return {"outputs": ["scores"]} | given
        return given

    @model_validator(mode="after")
    def _outputs_exist(self) -> Self:
        available = {"scores", *(["findings"] if self.marks else [])}
        if self.table and (missing := set(self.outputs) - available):
            raise ValueError(
                f"the AI's tables cannot show {sorted(missing)[0]}; untick it, or give marks"
            )
        if self.marks and not self.table:
            raise ValueError("marks need a table of scores too")
        return self


class AnalysisPlan(Strict):
    endpoint: Word[PrimaryEndpoint] = "auc"
    unit: Word[Unit] = "exam"
    margin: float | None = Field(default=None, gt=0, lt=1)
    hit_within_mm: float = Field(default=5.0, ge=0, le=100)
    """A mark hits a lesion if its centre is this near the lesion's box."""
    enriched: bool = True
    """The cases hold more cancers than the population does."""


class Protocol(Strict):
    title: Text
    exams: Several[Path] = Field(min_length=1)
    truth: Path
    lesions: Path | None = None
    readers: Several[Text] = Field(min_length=1, max_length=500)
    design: Word[Design]
    within_groups: Word[Literal["sequential", "crossover"]] = "crossover"
    groups: int = Field(default=2, ge=2)
    washout_days: float = Field(default=28.0, gt=0, le=3650)
    seed: int = Field(default=0, ge=0)
    practice: Several[Text] = ()
    hanging: str = "screening"
    instructions: str = Field(default="", max_length=20_000)
    idle_seconds: float = Field(default=120.0, gt=0, le=3600)
    questions: tuple[Question, ...] = Field(default=(), max_length=20)
    ai: AiPlan = AiPlan()
    analysis: AnalysisPlan = AnalysisPlan()

    @property
    def reading(self) -> str:
        """How each reader goes through their own cases."""
        return self.within_groups if self.design == "split-plot" else self.design

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if len(set(map(reader_key, self.readers))) < len(self.readers):
            raise ValueError("two readers have the same name")
        if len({question.text for question in self.questions}) < len(self.questions):
            raise ValueError("a question is asked twice")
        if self.design == "split-plot" and len(self.readers) < self.groups:
            raise ValueError("each group of a split-plot study needs a reader")
        if self.analysis.endpoint == "wafroc" and not self.lesions:
            raise ValueError("the endpoint wafroc needs a table of lesions")
        if self.design == "unaided" and self.analysis.margin and not self.ai.table:
            raise ValueError("an unaided study has nothing to compare, so it takes no margin")
        return self

    def located(self, folder: Path) -> Self:
        """With every relative path starting at `folder`."""

        def there(path: Path | None) -> Path | None:
            return path and (folder / Path(str(path).replace("\\", "/")).expanduser()).absolute()

        ai = self.ai.model_copy(
            update={"table": there(self.ai.table), "marks": there(self.ai.marks)}
        )
        changes = {"truth": there(self.truth), "lesions": there(self.lesions), "ai": ai}
        hanging = str(there(Path(self.hanging))) if self.hanging.endswith(".toml") else self.hanging
        return self.model_copy(
            update=changes | {"exams": tuple(map(there, self.exams)), "hanging": hanging}
        )


def read_study_protocol(path: Path) -> Protocol:
    return validated(Protocol, path.name, read_toml(path)).located(path.parent)
