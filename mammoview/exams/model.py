"""Exams and their images, as far as headers and names tell. No pixels are held here."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from mammoview.errors import MammoViewError


class Side(StrEnum):
    RIGHT = "R"
    LEFT = "L"


class Slot(StrEnum):
    """The four standard views, in hanging order."""

    RCC = "RCC"
    LCC = "LCC"
    RMLO = "RMLO"
    LMLO = "LMLO"

    @property
    def side(self) -> Side:
        return Side(self.value[0])


class Kind(StrEnum):
    """What an image is. The values are shown to the user."""

    STANDARD = "standard"
    SYNTHETIC = "synthetic 2D"
    FOR_PROCESSING = "For Processing"
    TOMOSYNTHESIS = "tomosynthesis"
    CONTRAST = "contrast-recombined"
    BIOPSY = "biopsy"


class SpacingSource(StrEnum):
    """Where a pixel spacing came from. The values are shown to the user."""

    CALIBRATED = "calibrated"
    DETECTOR = "at detector"
    MAGNIFICATION_CORRECTED = "corrected for magnification"
    HEADER = "from header"
    MANIFEST = "from manifest"
    USER = "set by user"
    ASSUMED = "assumed"


SPACING_RANGE_MM = (0.005, 5.0)


@dataclass(frozen=True)
class Spacing:
    """Millimetres between neighbouring rows and between neighbouring columns."""

    row_mm: float
    column_mm: float
    source: SpacingSource

    def __post_init__(self) -> None:
        low, high = SPACING_RANGE_MM
        if not (low <= self.row_mm <= high and low <= self.column_mm <= high):
            raise MammoViewError(f"A pixel spacing must be between {low} and {high} mm.")


@dataclass(frozen=True)
class Image:
    """One image file."""

    path: Path
    is_dicom: bool = False
    shape: tuple[int, int] = (0, 0)
    """Rows and columns."""
    laterality: Side | None = None
    view: str | None = None
    modifiers: tuple[str, ...] = ()
    kind: Kind = Kind.STANDARD
    part: str = ""
    """Which part of the breast, where one view needed several images."""
    spacing: Spacing | None = None
    patient_orientation: tuple[str, ...] = ()
    acquired: str = ""
    """Sorts by time of acquisition."""
    second_choice: bool = False
    """Fills a slot only where nothing else can."""
    fingerprint: str = ""
    """Recognises the image after a move or a rename."""
    twin: str = ""
    """Tells apart images of one exam that share a fingerprint."""
    stamp: tuple[int, int] | None = field(default=None, repr=False)
    """The file's size and time of change when its header was read."""
    upside_down: bool = False
    assigned: str = ""
    """When the user set its side and view."""
    as_listed: "Image | None" = None
    """The image before the user corrected it."""
    doubt: str = ""
    """Conflicting evidence about side or view, for the user to check."""
    damage: str = ""
    """Why the file cannot be read, where that is known without decoding it."""

    def __hash__(self) -> int:
        return hash((self.path, self.laterality, self.view))

    @property
    def label(self) -> str:
        """For example RCC, RCCID or LMCC (magnification and spot go before the view)."""
        before = "".join(name for name in self.modifiers if name in ("M", "S"))
        after = "".join(name for name in self.modifiers if name not in ("M", "S"))
        label = f"{self.laterality or '?'}{before}{self.view or '?'}{after}"
        notes = ", ".join(
            filter(None, ["" if self.kind is Kind.STANDARD else self.kind, self.part])
        )
        return f"{label} ({notes})" if notes else label

    @property
    def key(self) -> str:
        """Unique in its exam."""
        return self.fingerprint + self.twin

    @property
    def is_diagnostic(self) -> bool:
        """Whether a reader is expected to look at it here."""
        return self.kind not in (Kind.FOR_PROCESSING, Kind.TOMOSYNTHESIS)

    @property
    def needs_assignment(self) -> bool:
        return self.is_diagnostic and not (self.laterality and self.view)

    def repeats(self, other: "Image") -> bool:
        """Synthetic views and the parts of a large breast look like repeats and are not."""
        return self != other and self.label == other.label and not self.part

    @property
    def possible_slot(self) -> Slot | None:
        if self.modifiers or self.kind not in (Kind.STANDARD, Kind.SYNTHETIC):
            return None
        return Slot.__members__.get(f"{self.laterality}{self.view}")

    @property
    def spacing_is_assumed(self) -> bool:
        return self.spacing is None or self.spacing.source is SpacingSource.ASSUMED

    def with_spacing(self, millimetres: float | None) -> "Image":
        """Replace an assumed spacing with the user's, if there is one."""
        if millimetres is None or not self.spacing_is_assumed:
            return self
        return replace(self, spacing=Spacing(millimetres, millimetres, SpacingSource.USER))


@dataclass(frozen=True)
class Exam:
    """One visit's images."""

    exam_id: str
    """Unique among the exams that were opened together."""
    patient_id: str
    images: tuple[Image, ...]
    identity: str = ""
    """What the files declare the exam to be, wherever they lie."""
    patient_name: str = ""
    date: str = ""
    born: str = ""
    person: str = ""
    """Equal for the exams of one patient; empty where that cannot be told."""
    manifest: Path | None = None
    by_name: bool = False
    """True for pictures that only their file names hold together."""

    @property
    def title(self) -> str:
        """Patient and date, or the exam's id where those do not tell it apart."""
        parts = (self.patient_name, self.patient_id, self.date or self.exam_id)
        return "  ".join(dict.fromkeys(filter(None, parts)))

    @cached_property
    def slots(self) -> dict[Slot, Image]:
        """The image in each filled slot: the user's choice, a whole acquired view, the latest."""
        ranked = sorted(
            self.images,
            key=lambda image: (
                image.assigned,
                not image.second_choice,
                not image.part,
                image.kind is Kind.STANDARD,
                image.acquired,
                image.path,
            ),
        )
        best = {image.possible_slot: image for image in ranked}
        return {slot: best[slot] for slot in Slot if slot in best}

    @property
    def extras(self) -> tuple[Image, ...]:
        """The images that fill no slot."""
        return tuple(image for image in self.images if self.slot_of(image) is None)

    @property
    def folder(self) -> Path:
        """Where the first image lies."""
        return self.images[0].path.parent

    @property
    def sources(self) -> tuple[Path, ...]:
        """The paths that open this exam again."""
        return (self.manifest,) if self.manifest else tuple(image.path for image in self.images)

    @property
    def sides(self) -> set[Side]:
        return {image.laterality for image in self.images if image.laterality}

    @cached_property
    def fingerprints(self) -> frozenset[str]:
        return frozenset(image.fingerprint for image in self.images if image.fingerprint)

    def is_same(self, other: "Exam") -> bool:
        """Names such as "exam 1" recur between patients, so two must also share an image."""
        return self.identity == other.identity and bool(self.fingerprints & other.fingerprints)

    def slot_of(self, image: Image) -> Slot | None:
        return next((slot for slot, filled in self.slots.items() if filled == image), None)

    def with_spacing(self, millimetres: float | None) -> "Exam":
        return replace(self, images=tuple(image.with_spacing(millimetres) for image in self.images))


@dataclass(frozen=True)
class Skipped:
    """A file that is in no exam."""

    path: Path
    reason: str
    failed: bool = False
    """True for an input that should have worked, false for a bystander such as a mask."""


@dataclass(frozen=True)
class Index:
    """Everything that was found under some paths."""

    exams: tuple[Exam, ...]
    skipped: tuple[Skipped, ...]
    manifests: tuple[Path, ...] = ()
    labels: Mapping[Path, bool] = field(default_factory=dict)
    """Whether each image shows a cancer, where a manifest says."""
