"""A bundle's card: how to feed its weights, where they came from and how well they did."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from mammoview.errors import BundleError, explain
from mammoview.files import replacing
from mammoview.locations import SHIPPED_WEIGHTS

CARD_NAME = "card.json"
Role = Literal["transformer", "multipatch"]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w.-]*$")]


class Strict(BaseModel):
    """Immutable, and a misspelt field is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def list_problems(error: ValidationError) -> str:
    return "; ".join(
        f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}".lstrip(": ")
        for problem in error.errors()[:3]
    )


class TransformerArchitecture(Strict):
    network: Literal["transformer"]
    backbone: Literal["deit_tiny_patch16_224", "deit_small_patch16_224"]
    local_blocks: int = Field(ge=0, le=12)


class MultiPatchArchitecture(Strict):
    network: Literal["multipatch"]
    backbone: Literal["densenet121"]
    patch_sizes_mm: tuple[Annotated[float, Field(gt=0, le=200)], ...] = Field(
        min_length=1, max_length=8
    )
    hidden: int = Field(ge=1, le=4096)
    pooling: Literal["mean", "max"]


Architecture = Annotated[
    TransformerArchitecture | MultiPatchArchitecture, Field(discriminator="network")
]


class Preprocessing(Strict):
    """The breast is cropped, with air masked and the chest wall on the left, and then scaled."""

    pixel_size_um: float | None = Field(default=None, ge=50, le=2000)
    """Resample to this size of pixel, or"""
    square_px: Literal[224] | None = None
    """stretch the crop to a square."""
    black_percentile: float = Field(default=1.0, ge=0, lt=50)
    white_percentile: float = Field(default=99.5, gt=50, le=100)
    """These percentiles of the breast's brightness become 0 and 1."""
    mean: float = 0.45
    deviation: float = Field(default=0.25, gt=0)


class Blueprint(Strict):
    """What a recipe and the card of its bundle share."""

    name: Name
    architecture: Architecture
    preprocessing: Preprocessing

    @property
    def role(self) -> Role:
        return self.architecture.network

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
    patients: int
    images: int
    patients_digest: str
    """Equal for bundles that were trained on the same patients."""
    settings: dict[str, object]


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


class Card(Blueprint):
    format: Literal[1] = 1
    weights: dict[Annotated[str, Field(pattern=r"^\w[\w.-]*\.safetensors$")], str]
    """The SHA-256 of each file."""
    map_full_scale: float = Field(gt=0)
    """The map value that gets the strongest colour, in every image."""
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

    def changed(self, **fields: object) -> "Card":
        return Card.model_validate(self.model_dump() | fields)

    def described(self) -> dict[str, object]:
        """The card as `mammoview models --json` prints it."""
        size = self.preprocessing.model_dump(include={"pixel_size_um"}, exclude_none=True)
        return {"id": self.id, **size, **self.model_dump(mode="json", exclude_none=True)}


@dataclass(frozen=True)
class Bundle:
    folder: Path
    card: Card

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Read the card. The weights are checked against it when they are loaded."""
        try:
            return cls(folder, Card.model_validate_json((folder / CARD_NAME).read_bytes()))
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


@dataclass(frozen=True)
class Models:
    """The two bundles that score together."""

    transformer: Bundle
    multipatch: Bundle

    def __post_init__(self) -> None:
        for role, bundle in (("transformer", self.transformer), ("multipatch", self.multipatch)):
            if bundle.card.role != role:
                raise BundleError(f"{bundle.folder} is a {bundle.card.role} bundle, not a {role}.")

    @classmethod
    def open(cls, transformer: Path | None = None, multipatch: Path | None = None) -> Self:
        """The bundles in these folders; the shipped ones by default."""
        return cls(
            Bundle.open(transformer or SHIPPED_WEIGHTS / "transformer"),
            Bundle.open(multipatch or SHIPPED_WEIGHTS / "multipatch"),
        )

    @property
    def ids(self) -> tuple[str, str]:
        return self.transformer.card.id, self.multipatch.card.id

    @property
    def combination(self) -> Combination:
        fitted = self.multipatch.card.combination
        if fitted and fitted.transformer_id == self.transformer.card.id:
            return fitted
        return Combination()
