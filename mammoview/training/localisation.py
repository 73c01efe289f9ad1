"""Whether marks and maps find the lesions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression

from mammoview.arrays import Array, Doubles, Mask
from mammoview.exams.geometry import gaps, transform_points
from mammoview.scoring.card import MarkingRule
from mammoview.scoring.result import Heatmap
from mammoview.training.cases import Case

HIT_WITHIN_MM = 8.0
FALSE_MARKS_AN_IMAGE = 1.0
_LEAST_ODDS = 1 / 4


@dataclass(frozen=True, eq=False)
class Marks:
    """The strengths of one image's candidates, highest first."""

    scores: Doubles
    hits: Mask
    """(marks, lesions): whether the mark is near that lesion's box."""
    judged: bool
    """False where the image has lesions without boxes, so that no mark can be called false."""

    @property
    def false_scores(self) -> Doubles:
        return self.scores[~self.hits.any(1)] if self.judged else self.scores[:0]

    @property
    def lesion_scores(self) -> Doubles:
        """The best mark on each lesion, or 0."""
        return np.asarray((self.scores[:, None] * self.hits).max(0, initial=0), dtype=np.float64)


def near_lesions(points: Array, case: Case, file_to_mm: Doubles) -> Mask:
    """(points, lesions), for points in the file's pixels."""
    boxes = np.sort(transform_points(file_to_mm, case.corners), axis=1)
    places = transform_points(file_to_mm, np.reshape(points, (-1, 2)))
    return np.asarray(np.linalg.norm(gaps(places, boxes), axis=-1) <= HIT_WITHIN_MM)


def peak_finds_lesion(heatmap: Heatmap, case: Case, file_to_mm: Doubles) -> bool:
    row, column = np.unravel_index(heatmap.values.argmax(), heatmap.values.shape)
    peak = transform_points(heatmap.to_file, np.array([column, row]) + 0.5)
    return bool(heatmap.values.any() and near_lesions(peak, case, file_to_mm).any())


def fit_marking(images: Sequence[Marks]) -> MarkingRule | None:
    """Mark the candidates that are true at least one time in five, within the allowed false marks.

    None where these images cannot show that a stronger candidate is a better one.
    """
    judged = [image for image in images if image.judged]
    strengths = np.concatenate([[], *(image.scores for image in judged)])
    is_true = np.concatenate([[], *(image.hits.any(1) for image in judged)]).astype(bool)
    if len(set(is_true)) < 2:
        return None
    regression = LogisticRegression().fit(strengths[:, None], is_true)
    slope, intercept = round(regression.coef_.item(), 4), round(regression.intercept_.item(), 4)
    if slope <= 0:
        return None
    refused = np.sort(strengths[~is_true])[::-1][int(FALSE_MARKS_AN_IMAGE * len(judged)) :]
    least = max((math.log(_LEAST_ODDS) - intercept) / slope, refused.max(initial=0) + 1e-3)
    return MarkingRule(least_strength=round(least, 4), slope=slope, intercept=intercept)
