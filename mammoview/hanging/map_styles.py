"""How each kind of map is named, scaled and coloured."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from mammoview.arrays import Bytes
from mammoview.hanging.overlay import alpha_ramp
from mammoview.scoring.architecture import MultiPatchArchitecture
from mammoview.scoring.models import Models
from mammoview.scoring.result import GRADCAM_PARTS, MapKind

_LINKS_FULL_SCALE = 10.0
_KINDS = {
    MapKind.GRADCAM: (
        "Grad-CAM",
        "the DenseNet's evidence of malignancy, on one fixed scale",
        cv2.COLORMAP_PLASMA,
    ),
    MapKind.ATTENTION: (
        "Attention",
        "where the transformer looked, not suspicion. 1 is even",
        cv2.COLORMAP_VIRIDIS,
    ),
    MapKind.LINKS: (
        "Links",
        "attention from the pointer to other views. 1 is even",
        cv2.COLORMAP_VIRIDIS,
    ),
}


@dataclass(frozen=True)
class MapStyle:
    title: str
    meaning: str
    full_scale: float
    colour_map: int
    """Each rises steadily in lightness, so it reads alike with any colour vision."""

    @property
    def colours(self) -> Bytes:
        """Red, green, blue and opacity for each of the 256 levels."""
        return _colour_table(self.colour_map)


def style_of(kind: MapKind, full_scale: float) -> MapStyle:
    title, meaning, colour_map = _KINDS[kind]
    return MapStyle(title, meaning, full_scale, colour_map)


def map_styles(models: Models) -> dict[MapKind, MapStyle]:
    card = models.multipatch.card
    scales = card.map_full_scale, models.transformer.card.map_full_scale, _LINKS_FULL_SCALE
    styles = {kind: style_of(kind, scale) for kind, scale in zip(_KINDS, scales, strict=True)}
    assert isinstance(card.architecture, MultiPatchArchitecture)
    if len(parts := card.architecture.part_titles) > 1:
        for kind, part in zip(GRADCAM_PARTS, parts, strict=False):
            scale = card.map_full_scale / len(parts)
            styles[kind] = MapStyle(
                f"Grad-CAM, {part}", "this part of the evidence", scale, cv2.COLORMAP_PLASMA
            )
    return styles


@cache
def _colour_table(colour_map: int) -> Bytes:
    colours = cv2.applyColorMap(np.arange(256, dtype=np.uint8)[:, None], colour_map)[:, 0, ::-1]
    return np.column_stack([colours, alpha_ramp()]).astype(np.uint8)
