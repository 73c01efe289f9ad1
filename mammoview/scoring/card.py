"""A bundle's card: how to feed its weights, where they came from and how well they did."""

import hashlib
import stat
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationError, model_validator

from mammoview.errors import BundleError, explain
from mammoview.files import replacing
from mammoview.scoring.architecture import Architecture, Role
from mammoview.settings_files import Strict, list_problems
from mammoview.stats.logistic import probability

CARD_NAME = "card.json"
_LARGEST_FILE_BYTES = 256 * 2**20
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w.-]*$")]


class Preprocessing(Strict):
    """The breast is cropped, with air masked and the chest wall on the left, and then scaled."""

    pixel_size_um: float | None = Field(default=None, ge=50, le=2000)
    """Resample to this size of pixel, or"""
    square_px: int | None = Field(default=None, ge=64, le=448, multiple_of=32)
    """stretch the crop to a square."""
    black_percentile: float = Field(default=1.0, ge=0, lt=50)
    white_percentile: float = Field(default=99.5, gt=50, le=100)
    """These percentiles of the breast's brightness become 0 and 1."""
    mean: float = 0.45
    deviation: float = Field(default=0.25, gt=0)

    @property
    def pixel_size_mm(self) -> float:
        """For a patch-based network only."""
        assert self.pixel_size_um is not None
        return self.pixel_size_um / 1000


class Blueprint(Strict):
    """What a recipe and the card of its bundle share."""

    name: Name
    architecture: Architecture
    preprocessing: Preprocessing

    @property
    def role(self) -> Role:
        return self.architecture.role

    @model_validator(mode="after")
    def _input_fits_network(self) -> Self:
        sizes = self.preprocessing.model_dump(
            include={"square_px", "pixel_size_um"}, exclude_none=True
        )
        needed = "square_px" if self.role == "transformer" else "pixel_size_um"
        if set(sizes) != {needed}:
            raise ValueError(f"the size of a {self.role}'s input is set by {needed} alone")
        return self


class Source(Strict):
    """The training data in words."""

    name: str
    licence: str = "not stated"
    credit: str = ""
    limits: str = ""


class Training(Strict):
    data: Source
    initial_weights: str
    seed: int
    validation_share: float
    validation_fold: int = 0
    lesion_kinds: tuple[str, ...] = ("mass",)
    """The kinds that had training examples. No other is ever reported."""
    patch_data: tuple[Source, ...] = ()
    """Further images that only the patch classifiers saw."""
    patients: int
    images: int
    earlier_data: tuple[Source, ...] = ()
    """What the bundle that this was fine-tuned from had learned from."""
    settings: dict[str, object]
    image_hashes: str
    """Of every image that the weights have learned from, separated by spaces."""

    def has_seen(self, hashes: Iterable[str]) -> int:
        return len(set(self.image_hashes.split()).intersection(hashes))


class Measurement(Strict):
    """An AUC with its 95% interval from resampling patients."""

    data: str
    split: Literal["validation", "test"]
    unit: Literal["image", "breast", "exam"]
    auc: float
    low: float
    high: float
    cases: int
    patients: int


class Combination(Strict):
    """A breast's logit is a weighted sum of both networks' logits."""

    transformer_id: str = ""
    """The transformer that this was fitted with; empty for the plain mean."""
    transformer_weight: float = 0.5
    multipatch_weight: float = 0.5
    bias: float = 0.0
    exam_score: Literal["higher breast", "higher breast and transformer"] = "higher breast"
    measured: tuple[Measurement, ...] = ()


class MarkingRule(Strict):
    """Which candidates become findings, and their scores. Fitted on validation patients."""

    least_strength: float
    slope: float
    intercept: float

    def score(self, strength: float) -> float:
        """The share of validation marks of this strength that lay on a lesion."""
        return probability(self.slope * strength + self.intercept)


class Card(Blueprint):
    format: Literal[1] = 1
    weights: dict[Annotated[str, Field(pattern=r"^\w[\w.-]*\.safetensors$")], str]
    """The SHA-256 of each file."""
    map_full_scale: float = Field(gt=0)
    """The map value that gets the strongest colour, in every image."""
    marking: MarkingRule | None = None
    """None where the network gives no findings."""
    training: Training
    measured: tuple[Measurement, ...] = Field(min_length=1)
    combination: Combination | None = None
    """Held by the multi-patch bundle."""

    @cached_property
    def id(self) -> str:
        """The name and a hash of all that affects a score or a map."""
        deciding = self.model_dump_json(
            exclude={"training": True, "measured": True, "combination": {"measured"}},
            exclude_defaults=True,  # so that a field added later leaves older ids as they are
        )
        return f"{self.name}-{hashlib.sha256(deciding.encode()).hexdigest()[:10]}"

    @property
    def experiment(self) -> tuple[object, ...]:
        """Equal for the repeats and folds of one recipe."""
        training = self.training
        return self.architecture, self.preprocessing, training.settings, training.validation_share

    def changed(self, **fields: object) -> "Card":
        return Card.model_validate(self.model_dump() | fields)

    def described(self) -> dict[str, object]:
        """The card as `mammoview models --json` prints it."""
        size = self.preprocessing.model_dump(include={"pixel_size_um"}, exclude_none=True)
        fields = self.model_dump(
            mode="json", exclude_none=True, exclude={"training": {"image_hashes"}}
        )
        return {"id": self.id, **size, **fields}


def read_inside(folder: Path, name: str) -> bytes:
    """A bundle comes from elsewhere, and a link in it could lead to any file or device."""
    status = (path := folder / name).lstat()
    if not stat.S_ISREG(status.st_mode):
        raise BundleError(f"{path} is not a plain file. Copy the bundle without links.")
    if status.st_size > _LARGEST_FILE_BYTES:
        raise BundleError(f"{path} is over {_LARGEST_FILE_BYTES >> 20} MB, too large for a bundle.")
    return path.read_bytes()


@dataclass(frozen=True)
class Bundle:
    folder: Path
    card: Card

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Read the card. The weights are checked against it when they are loaded."""
        try:
            return cls(folder, Card.model_validate_json(read_inside(folder, CARD_NAME)))
        except OSError as error:
            raise BundleError(f"{folder} is not a bundle. {explain(error)}") from error
        except ValidationError as error:
            problems = list_problems(error)
            raise BundleError(f"The card in {folder} is not valid ({problems}).") from error

    def write_card(self) -> None:
        with replacing(self.folder / CARD_NAME) as scratch:
            scratch.write_text(
                self.card.model_dump_json(indent=2, exclude_none=True) + "\n", "utf-8"
            )
