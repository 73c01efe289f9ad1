"""A study's stored documents. A reader gets a `Brief` and its `Case`s, and never the `Key`."""

import hashlib
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, StringConstraints

from mammoview.exams.model import Exam, Image, Kind, Side, Slot, Spacing
from mammoview.hanging.protocols import HangingProtocol
from mammoview.scoring.result import Finding, Heatmap, MapKind, Result, Scores
from mammoview.settings_files import Strict
from mammoview.studies.protocol import Output, Protocol, Question, Text, Unit

Opaque = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{12}$")]
"""A random id. It names files, so a package can hold no other."""
Grid = tuple[tuple[float, ...], ...]


def digest_of(document: Strict) -> str:
    """Defaults are left out, so that a field added later leaves older digests as they are."""
    return hashlib.sha256(document.model_dump_json(exclude_defaults=True).encode()).hexdigest()


class CaseImage(Strict):
    id: Opaque
    shape: tuple[int, int]
    laterality: Side
    view: str
    modifiers: tuple[str, ...]
    kind: Kind
    part: str
    spacing: Spacing | None
    orientation: tuple[str, str]
    fills_slot: bool

    def image(self, folder: Path) -> Image:
        return Image(
            folder / f"{self.id}.dcm",
            is_dicom=True,
            patient_orientation=self.orientation,
            second_choice=not self.fills_slot,
            fingerprint=self.id,
            spacing=self.spacing,
            **self.model_dump(include={"shape", "laterality", "view", "modifiers", "kind", "part"}),
        )


class FrozenMap(Strict):
    slot: Slot
    kind: MapKind
    values: Grid
    to_file: Grid


class FrozenResult(Strict):
    """Only what the protocol shows."""

    scores: Scores | None
    findings: tuple[Finding, ...] | None
    maps: tuple[FrozenMap, ...]

    @classmethod
    def of(cls, result: Result, outputs: tuple[Output, ...]) -> "FrozenResult":
        maps = (
            FrozenMap(
                slot=slot,
                kind=kind,
                values=heatmap.values.astype(float).round(3).tolist(),
                to_file=heatmap.to_file.tolist(),
            )
            for (slot, kind), heatmap in result.maps.items()
            if kind in outputs
        )
        return cls(
            scores=result.scores if "scores" in outputs else None,
            findings=result.findings if "findings" in outputs else None,
            maps=tuple(maps),
        )

    @property
    def result(self) -> Result:
        """Where the protocol hides the scores, those here mean nothing."""
        maps = {
            (each.slot, each.kind): Heatmap(
                np.array(each.values, np.float32), np.array(each.to_file)
            )
            for each in self.maps
        }
        scores = self.scores or Scores(0, None, None, None, None)
        return Result("", scores, maps, self.findings, ("", ""), "", ())


class Case(Strict):
    id: Opaque
    images: tuple[CaseImage, ...] = Field(min_length=1)
    ai: FrozenResult | None
    """None where the AI failed, or the study has none."""

    def exam(self, folder: Path, modality: str = "") -> Exam:
        """It has no name, so that a second reading cannot be recognised by one."""
        images = tuple(each.image(folder) for each in self.images)
        return Exam("", "", images, identity=f"{self.id} {modality}")


class Task(Strict):
    case: Opaque
    modality: Literal["unaided", "aided"]
    sitting: Literal[1, 2] = 1
    practice: bool = False


class Brief(Strict):
    """All that one reader is told."""

    study: Opaque
    protocol_digest: str
    title: Text
    reader: Text
    instructions: str
    hanging: HangingProtocol
    questions: tuple[Question, ...]
    unit: Unit
    asks_for_marks: bool
    is_sequential: bool
    washout_days: float = Field(ge=0, le=3650)
    idle_seconds: float = Field(gt=0, le=3600)
    outputs: tuple[Output, ...]
    full_scales: dict[MapKind, Annotated[float, Field(gt=0)]]
    about_ai: str
    tasks: tuple[Task, ...]


class LesionBox(Strict):
    lesion: str
    image: Opaque
    corners: tuple[tuple[float, float], tuple[float, float]]


class Truth(Strict):
    malignant: bool
    breasts: dict[Side, bool]
    """Empty where only the exam's truth is known."""
    woman: str


class SourceImage(Strict):
    path: str
    side: Side
    pixel_mm: tuple[float, float]
    """Along the file's x and y."""
    declares_no_text: bool


class CaseKey(Strict):
    exam_id: str
    truth: Truth
    lesions: tuple[LesionBox, ...]
    images: dict[Opaque, SourceImage]
    ai_scores: Scores | None


class Key(Strict):
    """All that only the coordinator may see."""

    study: Opaque
    protocol: Protocol
    cases: dict[Opaque, CaseKey]
    ai_name: str
    notes: tuple[str, ...]
    masks: tuple[tuple[str, Grid], ...] = ()
    """A source file, and the two corners of a region that is black in its copy."""
    is_confirmed: bool
    """The coordinator has checked the images for burned-in text."""
