"""Cases as the networks see them, and their random variations."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from tqdm import tqdm

from mammoview.arrays import Doubles, Floats
from mammoview.exams.geometry import inverse, scaling, transform_points
from mammoview.exams.pixels import load_image
from mammoview.scoring.card import Preprocessing
from mammoview.scoring.preprocessing import crop_to_breast, prepare
from mammoview.training.cases import Case


@dataclass(frozen=True, eq=False)
class Example:
    case: Case
    pixels: Floats
    boxes: Doubles
    """For each of the case's lesions, its first and last corner as (x, y) in `pixels`."""


def prepare_examples(
    cases: Sequence[Case], settings: Preprocessing, oversample: int = 1
) -> list[Example]:
    examples = []
    for case in tqdm(cases, "Preparing images", mininterval=2, delay=1):
        prepared = prepare(crop_to_breast(load_image(case.image)), settings, oversample)
        boxes = transform_points(inverse(prepared.to_file), case.corners)
        examples.append(Example(case, prepared.pixels, np.sort(boxes, axis=1)))
    return examples


def random_turn(random: np.random.Generator, degrees: float, zoom: float) -> Doubles:
    """A rotation, a zoom of each axis and perhaps an upside-down flip, about the origin."""
    angle = math.radians(random.uniform(-degrees, degrees))
    cos, sin = math.cos(angle), math.sin(angle)
    x, y = np.exp(random.uniform(-zoom, zoom) + random.uniform(-zoom, zoom, 2) / 3)
    rotation = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    return np.asarray(rotation @ scaling(x, y * random.choice([-1, 1])), dtype=np.float64)


def vary_appearance(pixels: Floats, random: np.random.Generator) -> Floats:
    """Change sharpness, local contrast, grain and tone, as scanners and vendors' processing do."""
    if random.random() < 0.5:
        fine = pixels - cv2.GaussianBlur(pixels, (0, 0), random.uniform(0.6, 1.5))
        pixels = pixels + np.float32(random.uniform(-0.8, 1.2)) * fine
    if random.random() < 0.4:
        width = 2 * int(random.integers(8, 30)) + 1
        local = pixels - cv2.blur(pixels, (width, width))
        pixels = pixels + np.float32(random.uniform(0, 1.2)) * local
    if random.random() < 0.3:
        grain = random.standard_normal(pixels.shape, np.float32) * random.uniform(0, 0.03)
        pixels = pixels + grain * (pixels > 0)
    gamma, gain = math.exp(random.uniform(-0.3, 0.45)), random.uniform(0.85, 1.15)
    return np.asarray(gain * np.clip(pixels, 0, 1.5) ** gamma, dtype=np.float32)
