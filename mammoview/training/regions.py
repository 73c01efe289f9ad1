"""Training a patch classifier on regions, in which every place is a patch.

A classifier that has seen only single patches is overconfident on a whole image, and has met few of
the normal structures that look like lesions. A region shows it dozens of places at once, and the
normal ones that it finds hardest count most (online hard-negative mining).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from mammoview.arrays import Array, Doubles, Floats, Mask
from mammoview.exams.geometry import gaps, inverse, shifting, transform_points, warp
from mammoview.networks.patch_classifiers import BACKGROUND, CELL_PX
from mammoview.training.examples import Example
from mammoview.training.localisation import HIT_WITHIN_MM

_HARDEST_PLACES_A_REGION = 2
# A place this far from a lesion's middle, in cells, is on it however small the lesion is.
_LEAST_RADIUS = 0.6


@dataclass(frozen=True, eq=False)
class Region:
    """The arrays of places run over the feature cells, row by row."""

    pixels: Floats
    classes: Array
    """Of the lesion at each place."""
    weights: Doubles
    """Each lesion's weights peak at its middle and add up to 1."""
    normal: Mask


def cut_region(
    example: Example, centre: Doubles, turn: Doubles, size: int, pixel_mm: float
) -> Region:
    to_region = shifting(size / 2, size / 2) @ turn @ shifting(-centre[0], -centre[1])
    steps = (np.arange(size // CELL_PX) + 0.5) * CELL_PX
    cells = np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2)
    places = transform_points(inverse(to_region), cells)
    classes, weights = np.full(len(places), BACKGROUND), np.zeros(len(places))
    for lesion, box in zip(example.case.lesions, example.boxes, strict=True):
        radii = np.maximum((box[1] - box[0]) / 3, _LEAST_RADIUS * CELL_PX)
        squared = (((places - box.mean(0)) / radii) ** 2).sum(1)
        if lesion.patch_class and (on := squared <= 2).any():
            classes[on] = lesion.patch_class
            weights[on] = np.exp(-squared[on]) / np.exp(-squared[on]).sum()
    distance_mm = np.linalg.norm(gaps(places, example.boxes), axis=-1) * pixel_mm
    normal = (distance_mm > HIT_WITHIN_MM).all(1) & example.case.fully_boxed
    return Region(warp(example.pixels, to_region, size, size), classes, weights, normal)


def region_loss(place_losses: Tensor, regions: Sequence[Region]) -> Tensor:
    """From each place's loss, (regions, places): the lesions, the normal places and the hardest."""
    weights = place_losses.new_tensor(np.stack([each.weights for each in regions]))
    is_normal = torch.as_tensor(np.stack([each.normal for each in regions]))
    normal = place_losses[is_normal.to(place_losses.device)]
    hardest = normal.topk(min(len(normal), _HARDEST_PLACES_A_REGION * len(regions))).values
    lesions = (place_losses * weights).sum() / weights.sum().clamp(min=1)
    return lesions + (normal.sum() / max(len(normal), 1) + hardest.sum() / max(len(hardest), 1)) / 2
