"""A varied view, what each of its tokens covers, and which tokens a training step keeps."""

from dataclasses import dataclass

import numpy as np

from mammoview.arrays import Array, Floats
from mammoview.exams.geometry import inverse, resize, shifting, transform_points, warp
from mammoview.training.examples import Example, random_turn, vary_appearance

OVERSAMPLE = 2
NORMAL, BENIGN, MALIGNANT, UNKNOWN = 0, 1, 2, -100
_TOKEN_PX = 16


@dataclass(frozen=True, eq=False)
class View:
    pixels: Floats
    kept: Array
    """The tokens' numbers, row by row."""
    covered: Array
    """What each kept token covers."""
    malignant: bool
    """Whether the kept tokens show a cancer."""

    @property
    def can_be_cut(self) -> bool:
        """A window could miss a cancer that has no box."""
        return not self.malignant or MALIGNANT in self.covered


def vary_view(example: Example, random: np.random.Generator) -> View:
    size = len(example.pixels)
    grid = size // OVERSAMPLE // _TOKEN_PX
    for _ in range(10):
        turn = random_turn(random, degrees=15, zoom=0.2)
        centre = size * random.uniform(0.42, 0.58, 2)
        to_varied = shifting(*centre) @ turn @ shifting(-size / 2, -size / 2)
        lesions = transform_points(to_varied, example.boxes.mean(1))
        if ((lesions > 0) & (lesions < size)).all():
            break
    pixels = resize(warp(example.pixels, to_varied, size, size), *[size // OVERSAMPLE] * 2)
    tokens = transform_points(inverse(to_varied), (_token_places(grid) + 0.5) * size / grid)
    covered = np.full(len(tokens), NORMAL if example.case.fully_boxed else UNKNOWN)
    boxed = zip(example.case.lesions, example.boxes, strict=True)
    for lesion, box in sorted(boxed, key=lambda pair: pair[0].malignant is True):
        radii = (box[1] - box[0]) / 2 + 0.45 * size / grid
        inside = (((tokens - box.mean(0)) / radii) ** 2).sum(-1) <= 1
        covered[inside] = {True: MALIGNANT, False: BENIGN, None: UNKNOWN}[lesion.malignant]
    varied = vary_appearance(pixels, random)
    return View(varied, np.arange(len(tokens)), covered, example.case.malignant)


def keep_window(view: View, share: float, hide_lesions: bool, random: np.random.Generator) -> View:
    """Keep that share of a whole view's tokens, around a lesion or else clear of every lesion.

    Where every image has a lesion, a view with its lesions hidden stands in for a normal one.
    """
    grid = len(view.pixels) // _TOKEN_PX
    places, count = _token_places(grid), round(share * grid**2)
    lesions = places[view.covered > NORMAL]
    worst = places[view.covered == view.covered.max()]
    if hide_lesions or not len(lesions):
        centre = random.uniform(0.1, 0.8, 2) * grid
    else:
        centre = random.choice(worst) + random.uniform(-0.3, 0.3, 2) * np.sqrt(count)
    distance = np.linalg.norm(places - centre, axis=1)
    near_lesion = (np.abs(places[:, None] - lesions).max(2) <= 1).any(1)
    on_lesion = view.covered > NORMAL
    if hide_lesions:
        distance += 2 * grid * near_lesion + 2 * grid * on_lesion
    else:
        distance -= 2 * grid * on_lesion
    kept = np.sort(np.argsort(distance)[:count])
    covered = view.covered[kept]
    is_hidden = (view.covered == MALIGNANT).any() and not (covered == MALIGNANT).any()
    return View(view.pixels, kept, covered, view.malignant and not is_hidden)


def _token_places(grid: int) -> Array:
    """(column, row) of each token."""
    return np.indices((grid, grid))[::-1].reshape(2, -1).T
