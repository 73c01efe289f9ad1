"""Two bundles together: fitting their combination, and measuring all three."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.linear_model import LogisticRegression

from mammoview.arrays import Array, Doubles
from mammoview.errors import MammoViewError
from mammoview.scoring.card import Bundle, Combination, Measurement, Models
from mammoview.scoring.combining import breast_logit, exam_logit
from mammoview.scoring.weights import load_network
from mammoview.stats.auc import auc, interval_by_patient
from mammoview.training.dataset import Dataset, grouped, patients_digest
from mammoview.training.predictions import HeldOut, Predictions, Sample, predict


@dataclass(frozen=True, eq=False)
class PairPredictions:
    sample: Sample
    transformer: Predictions
    multipatch: Predictions

    @classmethod
    def of(cls, models: Models, dataset: Dataset, split: HeldOut, data: str) -> Self:
        bundles = (models.transformer, models.multipatch)
        trained_on = {bundle.card.training.patients_digest for bundle in bundles}
        if split == "validation" and trained_on != {patients_digest(dataset.splits["train"])}:
            raise MammoViewError(
                "The bundles were not both trained on this manifest's training patients, "
                "so its validation patients may not be new to them."
            )
        sample = Sample(dataset.splits[split], data, split)
        outputs = (
            predict(load_network(bundle), bundle.card.preprocessing, sample.cases)
            for bundle in bundles
        )
        return cls(sample, *outputs)

    @property
    def pairs(self) -> Doubles:
        """Both networks' logits for each breast."""
        return np.column_stack(
            [self.transformer.logits["breast"], self.multipatch.logits["breast"]]
        )

    def breast_logits(self, combination: Combination) -> Doubles:
        return np.array([breast_logit(combination, *pair) for pair in self.pairs])

    def exam_logits(self, combination: Combination) -> Doubles:
        cases, logits = self.sample.cases, self.breast_logits(combination)
        exams = grouped([cases[views[0]] for views in grouped(cases, "breast")], "exam")
        together = zip(exams, self.transformer.logits["exam"], strict=True)
        return np.array(
            [exam_logit(combination, logits[sides], whole) for sides, whole in together]
        )

    def measure(self, combination: Combination) -> dict[str, tuple[Measurement, ...]]:
        return {
            "transformer": self.sample.measure_network(self.transformer),
            "multipatch": self.sample.measure_network(self.multipatch),
            "combined": (self.sample.measure("breast", self.breast_logits(combination)),),
        }


def calibrate(models: Models, dataset: Dataset) -> Combination:
    """Fit the combination on the validation patients and write it into the multi-patch card."""
    data = models.multipatch.card.training.data.name
    predictions = PairPredictions.of(models, dataset, "validation", data)
    sample = predictions.sample
    transformer, multipatch, bias = fit_combination(predictions.pairs, sample.truth("breast"))
    plain = Combination(
        transformer_id=models.transformer.card.id,
        transformer_weight=transformer,
        multipatch_weight=multipatch,
        bias=bias,
    )
    joined = plain.model_copy(update={"exam_score": "higher breast and transformer"})
    truth = sample.truth("exam")
    without, added = predictions.exam_logits(plain), predictions.exam_logits(joined)
    least_gain, _ = interval_by_patient(
        lambda drawn: auc(truth[drawn], added[drawn]) - auc(truth[drawn], without[drawn]),
        sample.patients("exam"),
    )
    chosen = joined if least_gain > 0 else plain
    chosen = chosen.model_copy(update={"measured": predictions.measure(chosen)["combined"]})
    _rewrite(models.multipatch, combination=chosen)
    return chosen


def fit_combination(pairs: Doubles, truth: Array) -> list[float]:
    """Both weights and the bias.

    A network that seems to point the wrong way gets no weight: its alarm must not lower a score.
    """
    regression = LogisticRegression().fit(pairs, truth)
    if (regression.coef_ < 0).any():
        regression.fit(pairs * (regression.coef_ > 0), truth)
    if (regression.coef_ < 0).any() or not regression.coef_.any():
        raise MammoViewError("Neither network does better than chance on the validation patients.")
    return [round(float(each), 4) for each in (*regression.coef_[0], *regression.intercept_)]


def record(models: Models, measured: dict[str, tuple[Measurement, ...]]) -> None:
    """Write measurements into the cards, in place of earlier ones on the same data and split."""
    transformer, multipatch = models.transformer, models.multipatch
    _rewrite(transformer, measured=_merged(transformer.card.measured, measured["transformer"]))
    combination = multipatch.card.combination
    if combination == models.combination:
        merged = _merged(combination.measured, measured["combined"])
        combination = combination.model_copy(update={"measured": merged})
    merged = _merged(multipatch.card.measured, measured["multipatch"])
    _rewrite(multipatch, measured=merged, combination=combination)


def _merged(old: Sequence[Measurement], new: Sequence[Measurement]) -> tuple[Measurement, ...]:
    return tuple({(each.data, each.split, each.unit): each for each in (*old, *new)}.values())


def _rewrite(bundle: Bundle, **fields: object) -> None:
    Bundle(bundle.folder, bundle.card.changed(**fields)).write_card()
