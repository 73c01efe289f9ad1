"""Where patches are cut."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from mammoview.arrays import Doubles
from mammoview.exams.geometry import gaps
from mammoview.training.examples import Example

_PER_LESION = _BACKGROUND_PER_IMAGE = 10
_MOST_OVERLAP = 0.5
_TRIES = 200
# A little over half a patch, because augmentation turns and zooms it.
_CLEARANCE = 0.55


def overlap(one: Doubles, other: Doubles, size: int) -> float:
    """The intersection over union of two patches, from their centres."""
    shared = np.prod((size - np.abs(one - other)).clip(0))
    return float(shared / (2 * size**2 - shared))


def lesion_centres(box: Doubles, size: int, random: np.random.Generator) -> list[Doubles]:
    """Quintana et al., section 2.2: centred, a grid over a large lesion, then random places.

    A lesion much smaller than the patch has no room for ten places that overlap little.
    """
    middle, counts = box.mean(0), [math.ceil(extent / size) for extent in box[1] - box[0]]
    centres = [middle]
    if max(counts) > 1:
        steps = [size * (np.arange(count) - (count - 1) / 2) for count in counts]
        centres += [middle + step for step in itertools.product(*steps) if any(step)]
    for centre in random.uniform(box[0], box[1], size=(_TRIES, 2)):
        if len(centres) < _PER_LESION and all(
            overlap(centre, each, size) < _MOST_OVERLAP for each in centres
        ):
            centres.append(centre)
    return centres


def background_centres(example: Example, size: int, random: np.random.Generator) -> list[Doubles]:
    """Ten places on the breast whose patches are clear of every lesion, or as many as there are."""
    if not example.case.fully_boxed:
        return []
    places = random.uniform(0, example.pixels.shape[::-1], size=(_TRIES, 2))
    usable: Iterator[Doubles] = (each for each in places if is_background(example, each, size))
    return list(itertools.islice(usable, _BACKGROUND_PER_IMAGE))


def is_background(example: Example, centre: Doubles, size: int, brighter_than: float = 0) -> bool:
    bright = example.pixels[int(centre[1]), int(centre[0])] > brighter_than
    return bool(bright and (gaps(centre, example.boxes).max(2) > size * _CLEARANCE).all())


def wandering_centre(box: Doubles, size: int, random: np.random.Generator) -> Doubles:
    """Anywhere on a lesion that is larger than the patch; else a place that keeps it in view."""
    reach = np.maximum(np.abs(box[1] - box[0] - size) * 0.35, size * 0.1)
    return np.asarray(box.mean(0) + random.uniform(-reach, reach), dtype=np.float64)
