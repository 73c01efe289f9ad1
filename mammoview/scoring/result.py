"""What scoring an exam gives."""

import hashlib
import io
import json
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from mammoview.arrays import Array, Doubles, Floats
from mammoview.exams.model import Exam, Slot
from mammoview.scoring.card import Models

PIPELINE_VERSION = 1
"""Raise this when decoding, orientation or preprocessing changes, to retire stored results."""


class MapKind(StrEnum):
    GRADCAM = "gradcam"
    ATTENTION = "attention"


@dataclass(frozen=True, eq=False)
class Heatmap:
    values: Floats
    """At the network's own resolution, and never stretched."""
    to_file: Doubles
    """From the cells of `values` to the file's pixels."""


Maps = Mapping[tuple[Slot, MapKind], Heatmap]


@dataclass(frozen=True)
class Scores:
    """Suspicion from 0 to 1. These are not chances of cancer."""

    score: float
    left: float | None
    right: float | None
    transformer: float
    multipatch: float


@dataclass(frozen=True, eq=False)
class Result:
    key: str
    scores: Scores
    maps: Maps
    bundle_ids: tuple[str, str]
    device: str
    warnings: tuple[str, ...]


def result_key(exam: Exam, digests: Mapping[Slot, str], models: Models) -> str:
    """A hash of all that decides a result. Orientation follows from a file's bytes and its slot."""
    images = [
        (slot, digests[slot], image.spacing and (image.spacing.row_mm, image.spacing.column_mm))
        for slot, image in exam.slots.items()
    ]
    return hashlib.sha256(json.dumps([PIPELINE_VERSION, images, models.ids]).encode()).hexdigest()


def pack_maps(maps: Maps) -> bytes:
    """A compressed .npz with arrays such as `RCC_gradcam` and `RCC_gradcam_to_file`."""
    arrays: dict[str, Array] = {}
    for (slot, kind), heatmap in maps.items():
        arrays[f"{slot}_{kind}"] = heatmap.values
        arrays[f"{slot}_{kind}_to_file"] = heatmap.to_file
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def unpack_maps(data: bytes) -> Maps:
    with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        return {
            (slot, kind): Heatmap(arrays[f"{slot}_{kind}"], arrays[f"{slot}_{kind}_to_file"])
            for slot in Slot
            for kind in MapKind
            if f"{slot}_{kind}" in arrays
        }
