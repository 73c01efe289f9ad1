"""A network's output on labelled cases, by the same path as scoring, and the AUC that it gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from torch import nn
from tqdm import tqdm

from mammoview.arrays import Array, Doubles, Floats
from mammoview.errors import MammoViewError
from mammoview.exams.pixels import load_image
from mammoview.networks.multipatch import MultiPatchDenseNet
from mammoview.networks.transformer import MultiViewTransformer
from mammoview.scoring.card import Measurement, Preprocessing
from mammoview.scoring.combining import mean_of_views
from mammoview.scoring.device import best_device
from mammoview.scoring.inference import run_multipatch, run_transformer
from mammoview.scoring.preprocessing import crop_to_breast, prepare, standardise
from mammoview.stats.auc import auc, interval_by_patient
from mammoview.training.dataset import Case, Unit, grouped

HeldOut = Literal["validation", "test"]


@dataclass(frozen=True, eq=False)
class Predictions:
    logits: dict[Unit, Doubles]
    """In the order of `grouped`. The first unit is the network's own."""
    map_peaks: Doubles
    """The highest value of each image's map."""


@dataclass(frozen=True, eq=False)
class Sample:
    """Cases that no network was trained on."""

    cases: Sequence[Case]
    data: str
    split: HeldOut

    def __post_init__(self) -> None:
        if len(set(self.truth("breast"))) < 2:
            raise MammoViewError(
                f"The {self.split} split needs both malignant and other breasts; "
                f"it has {len(self.cases)} images."
            )

    def truth(self, unit: Unit) -> Array:
        groups = grouped(self.cases, unit)
        return np.array([any(self.cases[i].malignant for i in group) for group in groups])

    def patients(self, unit: Unit) -> Array:
        return np.array([self.cases[group[0]].patient_id for group in grouped(self.cases, unit)])

    def measure(self, unit: Unit, scores: Doubles) -> Measurement:
        truth, patients = self.truth(unit), self.patients(unit)
        low, high = interval_by_patient(lambda drawn: auc(truth[drawn], scores[drawn]), patients)
        return Measurement(
            data=self.data,
            split=self.split,
            unit=unit,
            auc=round(auc(truth, scores), 4),
            low=round(low, 4),
            high=round(high, 4),
            cases=len(truth),
            patients=len(set(patients)),
        )

    def measure_network(self, predictions: Predictions) -> tuple[Measurement, ...]:
        units = (unit for unit in predictions.logits if unit != "exam")
        return tuple(self.measure(unit, predictions.logits[unit]) for unit in units)


def predict(network: nn.Module, settings: Preprocessing, cases: Sequence[Case]) -> Predictions:
    device = best_device()
    device.place(network)

    def inputs(positions: Sequence[int]) -> Iterator[Floats]:
        for position in positions:
            crop = crop_to_breast(load_image(cases[position].image))
            yield standardise(prepare(crop, settings).pixels, settings)

    peaks = np.zeros(len(cases))
    breasts = grouped(cases, "breast")
    if isinstance(network, MultiPatchDenseNet):
        logits = np.zeros(len(cases))
        images = tqdm(inputs(range(len(cases))), "Scoring images", len(cases), mininterval=2)
        for position, image in enumerate(images):
            logits[position], gradcam = run_multipatch(network, image, device)
            peaks[position] = gradcam.max()
        by_breast = np.array([mean_of_views(logits[views].tolist()) for views in breasts])
        return Predictions({"image": logits, "breast": by_breast}, peaks)

    assert isinstance(network, MultiViewTransformer)
    by_exam, by_first_view = [], {}
    for exam in tqdm(grouped(cases, "exam"), "Scoring exams", mininterval=2):
        sides = grouped([cases[position] for position in exam], "breast")
        output = run_transformer(network, list(inputs(exam)), sides, device)
        by_exam.append(output.logit)
        peaks[exam] = output.attention.max((1, 2))
        for views, logit in zip(sides, output.group_logits, strict=True):
            by_first_view[exam[views[0]]] = logit
    by_breast = np.array([by_first_view[views[0]] for views in breasts])
    return Predictions({"breast": by_breast, "exam": np.array(by_exam)}, peaks)
