"""What scoring an exam gives."""

import hashlib
import io
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from mammoview.arrays import Array, Doubles, Floats
from mammoview.exams.geometry import inverse, transform_points
from mammoview.exams.model import Exam, Slot
from mammoview.scoring.models import Models

PIPELINE_VERSION = 2
"""Raise this when decoding, orientation or preprocessing changes, to retire stored results."""


class MapKind(StrEnum):
    GRADCAM = "gradcam"
    GRADCAM_1 = "gradcam_1"
    GRADCAM_2 = "gradcam_2"
    GRADCAM_3 = "gradcam_3"
    ATTENTION = "attention"
    LINKS = "links"
    """Never stored: see `Links`."""


GRADCAM_PARTS = (MapKind.GRADCAM_1, MapKind.GRADCAM_2, MapKind.GRADCAM_3)
"""In the order of the architecture's `part_titles`."""


@dataclass(frozen=True, eq=False)
class Heatmap:
    values: Floats
    """At the network's own resolution, and never stretched."""
    to_file: Doubles
    """From the cells of `values` to the file's pixels."""


Maps = Mapping[tuple[Slot, MapKind], Heatmap]


@dataclass(frozen=True)
class Finding:
    """A marked region. Points are (x, y) in the file's pixels."""

    slot: Slot
    score: float
    peak: tuple[float, float]
    outline: tuple[tuple[float, float], ...]


@dataclass(frozen=True, eq=False)
class Links:
    """Where the transformer attends from each place of each view, in the other views."""

    shares: Floats
    """See `attention.between_views`."""
    to_file: Mapping[Slot, Doubles]
    """From each view's cells to its file's pixels, in the order of `shares`."""

    def maps_from(self, slot: Slot, point: Doubles) -> Maps:
        """The other views' maps for a point in the file of `slot`; none off the crop."""
        if slot not in self.to_file:
            return {}
        column, row = np.floor(transform_points(inverse(self.to_file[slot]), point)).astype(int)
        if not (0 <= row < self.shares.shape[1] and 0 <= column < self.shares.shape[2]):
            return {}
        shares = self.shares[list(self.to_file).index(slot), row, column]
        views = zip(self.to_file.items(), shares, strict=True)
        return {
            (to, MapKind.LINKS): Heatmap(values, place)
            for (to, place), values in views
            if to != slot
        }


@dataclass(frozen=True)
class Scores:
    """Suspicion from 0 to 1. These are not chances of cancer."""

    score: float
    left: float | None
    right: float | None
    transformer: float | None
    multipatch: float | None


@dataclass(frozen=True, eq=False)
class Result:
    key: str
    scores: Scores
    maps: Maps
    findings: tuple[Finding, ...] | None
    """None where the bundle gives none, which is not the same as finding nothing."""
    bundle_ids: tuple[str, str]
    device: str
    warnings: tuple[str, ...]
    images: Mapping[Slot, float] = field(default_factory=dict)
    """The DenseNet's score for each."""

    def findings_on(self, slot: Slot) -> list[Finding]:
        return [each for each in self.findings or () if each.slot is slot]


def result_key(exam: Exam, digests: Mapping[Slot, str], models: Models) -> str:
    """A hash of all that decides a result, with a digest of each slot's file."""
    images = [
        (
            slot,
            digests[slot],
            image.spacing and (image.spacing.row_mm, image.spacing.column_mm),
            image.upside_down,
        )
        for slot, image in exam.slots.items()
    ]
    return hashlib.sha256(json.dumps([PIPELINE_VERSION, images, models.ids]).encode()).hexdigest()


def listing_key(exam: Exam, models: Models) -> str:
    """Like `result_key`, from what listing the files has shown, so it costs no reading."""
    listed = {slot: f"{exam.identity} {each.key} {each.stamp}" for slot, each in exam.slots.items()}
    return result_key(exam, listed, models)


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
