"""Recipes: TOML files that say how to train a bundle."""

import tomllib
from pathlib import Path
from typing import Self, TypeVar

from pydantic import Field, ValidationError, model_validator

from mammoview.errors import MammoViewError
from mammoview.locations import RESOURCES
from mammoview.scoring.card import Blueprint, MultiPatchArchitecture, Source, Strict, list_problems

Settings = TypeVar("Settings", bound=Strict)


class Schedule(Strict):
    """AdamW with a warm-up and a cosine decay; the result is a running average of the weights."""

    steps: int = Field(ge=1)
    batch: int = Field(ge=1)
    learning_rate: float = Field(gt=0)
    weight_decay: float = Field(default=0.05, ge=0)


class PatchSchedule(Schedule):
    frozen_blocks: int = Field(default=0, ge=0, le=3)
    """Dense blocks kept from the previous patch size, which saves their backward pass."""


class Recipe(Blueprint):
    initial_weights: str = Field(pattern=r"^\w*$")
    """A timm tag such as `ra_in1k`; empty to start from random weights."""
    seed: int = Field(default=0, ge=0)
    validation_share: float = Field(default=0.2, gt=0, lt=1)
    patches: tuple[PatchSchedule, ...] = ()
    """One for each patch size."""
    whole: Schedule
    """The stage that sees whole images."""

    @property
    def timm_name(self) -> str:
        return f"{self.architecture.backbone}.{self.initial_weights}".rstrip(".")

    @model_validator(mode="after")
    def _one_schedule_a_patch_size(self) -> Self:
        architecture = self.architecture
        sizes = (
            architecture.patch_sizes_mm if isinstance(architecture, MultiPatchArchitecture) else ()
        )
        if len(self.patches) != len(sizes):
            raise ValueError(f"there must be {len(sizes)} [[patches]] tables, one a patch size")
        return self


def read_recipe(name_or_path: str) -> Recipe:
    return _read_settings(Recipe, "recipes", name_or_path)


def read_source(name_or_path: str) -> Source:
    """What the card will say about the training data."""
    return _read_settings(Source, "data_sources", name_or_path)


def _read_settings(model: type[Settings], folder: str, name_or_path: str) -> Settings:
    shipped = {path.stem: path for path in sorted((RESOURCES / folder).glob("*.toml"))}
    path = shipped.get(name_or_path, Path(name_or_path))
    if not path.is_file():
        raise MammoViewError(f"{name_or_path} is neither a file nor one of {', '.join(shipped)}.")
    try:
        return model.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except ValidationError as error:
        raise MammoViewError(f"{path.name} is not valid ({list_problems(error)}).") from error
    except (ValueError, RecursionError) as error:
        raise MammoViewError(f"{path.name} is not UTF-8 TOML ({error}).") from error
