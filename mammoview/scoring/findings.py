"""Findings: outlined regions where the patch classifiers see a lesion."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from mammoview.arrays import Doubles, Floats, Mask
from mammoview.exams.geometry import resize, scaling, transform_points
from mammoview.exams.model import Slot
from mammoview.scoring.card import MarkingRule
from mammoview.scoring.preprocessing import Prepared
from mammoview.scoring.result import Finding

_FINE_STEPS = 4
_MOST_IN_AN_IMAGE = 10
_OUTLINE_LEVEL = 0.75
_DARKEST_TISSUE = 0.02


@dataclass(frozen=True, eq=False)
class Candidate:
    """Points are (x, y) in the file's pixels."""

    strength: float
    """The log-odds of any lesion, benign or malignant, against background. Always above 0."""
    peak: Doubles
    outline: Doubles


def find_candidates(class_logits: Floats, source: Prepared) -> list[Candidate]:
    """The separate peaks on the breast, strongest first."""
    rows, columns = (_FINE_STEPS * size for size in class_logits.shape[1:])
    coarse = np.logaddexp.reduce(class_logits[1:]) - class_logits[0]
    strength = cv2.resize(coarse, (columns, rows), interpolation=cv2.INTER_CUBIC)
    strength *= resize(source.pixels, columns, rows) > _DARKEST_TISSUE
    height, width = source.pixels.shape
    to_file = source.to_file @ scaling(width / columns, height / rows)

    is_peak = (strength == cv2.dilate(strength, np.ones((5, 5)))) & (strength > 0)
    taken = np.zeros(strength.shape, bool)
    candidates = []
    for y, x in sorted(np.argwhere(is_peak).tolist(), key=lambda peak: -strength[*peak]):
        _, regions = cv2.connectedComponents(
            (strength >= _OUTLINE_LEVEL * strength[y, x]).astype(np.uint8)
        )
        region = regions == regions[y, x]
        if (region & taken).any():  # a shoulder of a stronger peak
            continue
        taken |= region
        points = transform_points(to_file, np.vstack([(x + 0.5, y + 0.5), _outline(region)])).round(
            1
        )
        candidates.append(Candidate(float(strength[y, x]), points[0], points[1:]))
        if len(candidates) == _MOST_IN_AN_IMAGE:
            break
    return candidates


def mark(candidates: Iterable[Candidate], slot: Slot, rule: MarkingRule) -> list[Finding]:
    return [
        Finding(
            slot,
            round(rule.score(each.strength), 4),
            tuple(each.peak.tolist()),
            tuple(map(tuple, each.outline.tolist())),
        )
        for each in candidates
        if each.strength >= rule.least_strength
    ]


def _outline(region: Mask) -> Doubles:
    """The convex hull of the region's cells, enlarged first because contours join cell centres."""
    enlarged = region.repeat(_FINE_STEPS, 0).repeat(_FINE_STEPS, 1).astype(np.uint8)
    (contour,), _ = cv2.findContours(enlarged, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return np.asarray((cv2.convexHull(contour)[:, 0] + 0.5) / _FINE_STEPS, dtype=np.float64)
