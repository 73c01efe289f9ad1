"""An exam as the networks take it. It is small, and making it needs no torch."""

from collections.abc import Mapping
from dataclasses import dataclass

from mammoview.exams.model import Slot
from mammoview.exams.orientation import Basis
from mammoview.exams.pixels import UprightImage
from mammoview.scoring.architecture import MultiPatchArchitecture
from mammoview.scoring.card import Blueprint
from mammoview.scoring.models import Models
from mammoview.scoring.preprocessing import Crop, Prepared, crop_to_breast, prepare

_DOUBTFUL = (Basis.CONTRADICTED, Basis.UNKNOWN)


@dataclass(frozen=True, eq=False)
class Inputs:
    views: dict[Slot, Prepared]
    """For the multi-view network, which may not take them all."""
    images: dict[Slot, Prepared]
    digests: dict[Slot, str]
    warnings: tuple[str, ...]


def prepare_views(crops: Mapping[Slot, Crop], blueprint: Blueprint) -> dict[Slot, Prepared]:
    architecture, settings = blueprint.architecture, blueprint.preprocessing
    assert not isinstance(architecture, MultiPatchArchitecture)
    return {
        slot: prepare(crop, settings) for slot, crop in crops.items() if architecture.takes(slot)
    }


def prepare_inputs(images: Mapping[Slot, UprightImage], models: Models) -> Inputs:
    views: dict[Slot, Prepared] = {}
    wholes = {}
    for slot, image in images.items():  # one full-size crop at a time
        crop = crop_to_breast(image)
        wholes[slot] = prepare(crop, models.multipatch.card.preprocessing)
        views |= prepare_views({slot: crop}, models.transformer.card)
    bases = {slot: image.orientation.basis for slot, image in images.items()}
    warnings = tuple(
        f"{slot}: {basis.value}." for slot, basis in bases.items() if basis in _DOUBTFUL
    )
    return Inputs(views, wholes, {slot: image.digest for slot, image in images.items()}, warnings)
