"""Two bundles together: their combined scores, and fitting the combination."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression

from mammoview.arrays import Array, Doubles
from mammoview.errors import MammoViewError
from mammoview.scoring.card import Bundle, Combination
from mammoview.scoring.combining import breast_logit, exam_logit
from mammoview.scoring.models import Models
from mammoview.scoring.weights import load_network
from mammoview.stats.auc import auc, interval_by_patient
from mammoview.training.cases import grouped
from mammoview.training.dataset import Dataset
from mammoview.training.predictions import (
    Predictions,
    Sample,
    check_unseen,
    held_out_sample,
    predict,
)


@dataclass(frozen=True, eq=False)
class PairPredictions:
    sample: Sample
    transformer: Predictions
    multipatch: Predictions

    @property
    def pairs(self) -> Doubles:
        """Both networks' logits for each breast."""
        return np.column_stack(
            [self.transformer.logits["breast"], self.multipatch.logits["breast"]]
        )

    def breast_logits(self, combination: Combination) -> Doubles:
        return np.array(
            [breast_logit(combination, _known(views), patch) for views, patch in self.pairs]
        )

    def exam_logits(self, combination: Combination) -> Doubles:
        cases, logits = self.sample.cases, self.breast_logits(combination)
        exams = grouped([cases[views[0]] for views in grouped(cases, "breast")], "exam")
        together = zip(exams, self.transformer.logits["exam"], strict=True)
        return np.array(
            [exam_logit(combination, logits[sides], _known(whole)) for sides, whole in together]
        )


def calibrate(models: Models, dataset: Dataset) -> Combination:
    """Fit the combination on the validation patients and write it into the multi-patch card."""
    card = models.multipatch.card
    sample = held_out_sample(card, dataset, "validation", card.training.data.name)
    check_unseen(models.transformer.card, sample.cases)
    sample.check_has_both_classes()
    outputs = (predict(load_network(each), each.card, sample.cases) for each in models.bundles)
    predictions = PairPredictions(sample, *outputs)
    both = np.isfinite(predictions.pairs).all(1)
    transformer, multipatch, bias = fit_combination(
        predictions.pairs[both], sample.truth("breast")[both]
    )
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
    measured = sample.measure("breast", predictions.breast_logits(chosen))
    chosen = chosen.model_copy(update={"measured": (measured,)})
    Bundle(models.multipatch.folder, card.changed(combination=chosen)).write_card()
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


def _known(logit: float) -> float | None:
    return None if np.isnan(logit) else logit
