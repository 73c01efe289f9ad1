"""The papers' measures of one set of scores, and of where its marks and maps lie."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from mammoview.arrays import Doubles
from mammoview.scoring.card import MarkingRule, Measurement
from mammoview.stats.auc import interval_by_patient
from mammoview.stats.decisions import Confusion, calibration_curve
from mammoview.stats.roc import Binormal, empirical_roc, fit_binormal, froc
from mammoview.training.cases import Unit
from mammoview.training.predictions import Predictions, Sample

SENSITIVITY = 0.75
Curve = tuple[list[float], list[float]]


@dataclass(frozen=True)
class Classification:
    measured: Measurement
    not_scored: int
    """Cases of which the network takes no view."""
    roc: Curve
    binormal: Binormal | None
    binormal_auc: float | None
    confusion: Confusion
    at_half: dict[str, float | None]
    at_sensitivity: dict[str, float | None]
    calibration: Curve
    brier: float

    @classmethod
    def of(cls, sample: Sample, unit: Unit, logits: Doubles) -> Self:
        truth, known, _ = sample.scored(unit, logits)
        scores, binormal = expit(known), fit_binormal(truth, known)
        confusion = Confusion.at(truth, scores, 0.5)
        return cls(
            measured=sample.measure(unit, logits),
            not_scored=len(logits) - len(known),
            roc=_curve(*empirical_roc(truth, known)),
            binormal=binormal,
            binormal_auc=binormal.auc if binormal else None,
            confusion=confusion,
            at_half=confusion.measures(),
            at_sensitivity=Confusion.at_sensitivity(truth, known, SENSITIVITY).measures(),
            calibration=calibration_curve(truth, scores),
            brier=float(np.mean((scores - truth) ** 2)),
        )


@dataclass(frozen=True)
class HitRate:
    """How often the strongest place of an image is near a lesion's box."""

    of: str
    images: int
    share: float
    low: float
    high: float
    share_in_malignant: float | None

    @classmethod
    def count(cls, name: str, sample: Sample, hits: Mapping[int, bool]) -> Self:
        found, positions = np.array(list(hits.values())), list(hits)
        malignant = sample.truth("image")[positions]
        low, high = interval_by_patient(
            lambda drawn: found[drawn].mean(), sample.patients("image")[positions]
        )
        in_malignant = float(found[malignant].mean()) if malignant.any() else None
        return cls(name, len(found), float(found.mean()), low, high, in_malignant)


@dataclass(frozen=True)
class Marking:
    threshold: float
    sensitivity: float
    false_marks_an_image: float
    froc: Curve


def hit_rates(sample: Sample, predictions: Predictions, rule: MarkingRule | None) -> list[HitRate]:
    """The strongest candidate may be too weak to be shown; the strongest finding is shown."""
    least = {"strongest candidate": 0.0} | (
        {"strongest finding": rule.least_strength} if rule else {}
    )
    hits: dict[str, Mapping[int, bool]] = {
        name: {
            position: bool(marks.hits[marks.scores >= strength][:1].any())
            for position, marks in enumerate(predictions.marks)
            if any(lesion.patch_class for lesion in sample.cases[position].lesions)
        }
        for name, strength in least.items()
    }
    hits |= {kind.value: each for kind, each in predictions.map_hits.items()}
    return [HitRate.count(name, sample, each) for name, each in hits.items() if each]


def marking(sample: Sample, predictions: Predictions, rule: MarkingRule | None) -> Marking | None:
    images = predictions.marks
    lesions = np.array(
        [
            score
            for case, marks in zip(sample.cases, images, strict=False)
            for lesion, score in zip(case.lesions, marks.lesion_scores, strict=True)
            if lesion.patch_class
        ]
    )
    judged = sum(image.judged for image in images)
    if not (rule and lesions.size and judged):
        return None
    false = np.concatenate([image.false_scores for image in images])
    threshold = rule.least_strength
    found, wrong = float(np.mean(lesions >= threshold)), float(np.sum(false >= threshold))
    return Marking(
        rule.score(threshold), found, wrong / judged, _curve(*froc(lesions, false, judged))
    )


def _curve(x: Doubles, y: Doubles) -> Curve:
    return x.round(5).tolist(), y.round(5).tolist()
