"""The overlays' colours."""

from functools import cache

import numpy as np
import pyqtgraph as pg

from mammoview.arrays import Bytes
from mammoview.hanging.overlay import alpha_ramp
from mammoview.scoring.card import Models
from mammoview.scoring.result import MapKind

# Both rise steadily in lightness, so they read alike with any colour vision.
_COLOUR_MAPS = {MapKind.GRADCAM: "plasma", MapKind.ATTENTION: "viridis"}


@cache
def colour_table(kind: MapKind) -> Bytes:
    """Red, green, blue and opacity for each of the 256 levels."""
    colours = pg.colormap.get(_COLOUR_MAPS[kind]).getLookupTable(nPts=256, alpha=False)
    return np.column_stack([colours, alpha_ramp()]).astype(np.uint8)


def full_scale(models: Models, kind: MapKind) -> float:
    bundle = models.multipatch if kind is MapKind.GRADCAM else models.transformer
    return bundle.card.map_full_scale
