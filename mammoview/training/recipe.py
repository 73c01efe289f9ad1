"""Recipes: TOML files that say how to train a bundle."""

import math
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from mammoview.errors import MammoViewError
from mammoview.locations import RESOURCES
from mammoview.scoring.architecture import MultiPatchArchitecture
from mammoview.scoring.card import Blueprint, Source
from mammoview.settings_files import Strict, read_toml, validated

_DEEPEST_EXTENSION = 10


class Schedule(Strict):
    """A warm-up and a cosine decay; the result is a running average of the weights."""

    steps: int = Field(ge=1)
    batch: int = Field(ge=1)
    learning_rate: float = Field(gt=0)
    weight_decay: float = Field(default=0.05, ge=0)
    optimiser: Literal["adamw", "sgd"] = "adamw"

    def scaled(self, budget: float) -> Self:
        return self.model_copy(update={"steps": math.ceil(self.steps * budget)})


class PatchSchedule(Schedule):
    sampling: Literal["fresh", "paper"] = "fresh"
    """New random places for every step, or the paper's fixed set."""
    from_previous: bool = True
    """Start from the previous patch size's weights."""
    region_px: int = Field(default=0, ge=0, le=2048, multiple_of=32)
    """Train on regions of this size, with hard-negative mining, and not on single patches."""
    frozen_blocks: int = Field(default=0, ge=0, le=3)
    """Dense blocks that are not trained, which saves their backward pass."""


class Recipe(Blueprint):
    initial_weights: str = Field(pattern=r"^\w*$")
    """A timm tag such as `ra_in1k`; empty to start from random weights."""
    seed: int = Field(default=0, ge=0)
    validation_share: float = Field(default=0.2, gt=0, lt=1)
    box_supervision: bool = True
    """Use lesion boxes in the whole-image stage too, which neither paper does."""
    real_exams: bool = False
    """Give a multi-view network each exam's own views, not a breast with others' benign views."""
    patches: tuple[PatchSchedule, ...] = ()
    """One for each patch size, or one for all."""
    whole: Schedule
    """The stage that sees whole images."""

    @property
    def settings(self) -> dict[str, Any]:
        """For the card."""
        names = {"patches", "whole", "box_supervision", "real_exams"}
        return self.model_dump(mode="json", include=names)

    def scaled(self, budget: float) -> Self:
        """The recipe with that multiple of every stage's steps."""
        patches = tuple(each.scaled(budget) for each in self.patches)
        return self.model_copy(update={"patches": patches, "whole": self.whole.scaled(budget)})

    @property
    def patch_schedules(self) -> tuple[PatchSchedule, ...]:
        return self.patches * self._patch_sizes if len(self.patches) == 1 else self.patches

    @property
    def _patch_sizes(self) -> int:
        architecture = self.architecture
        return (
            len(architecture.patch_sizes_mm)
            if isinstance(architecture, MultiPatchArchitecture)
            else 0
        )

    @model_validator(mode="after")
    def _patch_schedules_fit(self) -> Self:
        if len(self.patches) not in (self._patch_sizes, min(self._patch_sizes, 1)):
            raise ValueError(
                f"{len(self.patches)} [[patches]] tables do not fit {self._patch_sizes} patch sizes"
            )
        return self


def shipped(folder: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted((RESOURCES / folder).glob("*.toml"))}


def read_recipe(name_or_path: str) -> Recipe:
    return validated(
        Recipe, name_or_path, {"name": Path(name_or_path).stem} | _read("recipes", name_or_path)
    )


def read_source(name_or_path: str) -> Source:
    """What the card will say about the training data."""
    return validated(Source, name_or_path, _read("data_sources", name_or_path))


def _read(folder: str, name: str, beside: Path = Path(), depth: int = 0) -> dict[str, Any]:
    """The file's settings, laid over those of the one that it `extends`."""
    known = shipped(folder)
    path = known.get(name, beside / name)
    if not path.is_file():
        raise MammoViewError(f"{name} is neither a file nor one of {', '.join(known)}.")
    if depth > _DEEPEST_EXTENSION:
        raise MammoViewError(f"{name} extends itself, or over {_DEEPEST_EXTENSION} other files.")
    content = read_toml(path)
    if "extends" not in content:
        return content
    merged = _read(folder, str(content.pop("extends")), path.parent, depth + 1)
    for key, value in content.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merged[key] | value if both_tables else value
    return merged
