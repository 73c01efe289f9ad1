"""A network's output on labelled cases, by the same path as scoring, and the AUC that it gives."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from torch import nn
from tqdm import tqdm

from mammoview.arrays import Array, Doubles
from mammoview.errors import MammoViewError
from mammoview.exams.model import Exam, Image
from mammoview.exams.pixels import UprightImage, load_image
from mammoview.networks.multipatch import MultiPatchDenseNet
from mammoview.networks.multiview import MultiViewNetwork
from mammoview.scoring.card import Blueprint, Card, Measurement
from mammoview.scoring.combining import mean_of_views
from mammoview.scoring.device import best_device
from mammoview.scoring.inputs import prepare_views
from mammoview.scoring.preprocessing import crop_to_breast, prepare
from mammoview.scoring.result import MapKind, Maps
from mammoview.scoring.runners import score_image, score_views
from mammoview.stats.auc import auc, interval_by_patient
from mammoview.training.cases import Case, Unit, grouped, image_hashes
from mammoview.training.dataset import Dataset
from mammoview.training.localisation import Marks, near_lesions, peak_finds_lesion

HeldOut = Literal["validation", "test"]
Choice = HeldOut | Literal["all"]


@dataclass(eq=False)
class Predictions:
    map_peaks: Doubles
    """The highest value of each image's main map; NaN where it has none."""
    logits: dict[Unit, Doubles] = field(default_factory=dict)
    """In the order of `grouped`, NaN where the network takes no view. Its own unit comes first."""
    marks: list[Marks] = field(default_factory=list)
    """For each image, from a patch-based network."""
    map_hits: defaultdict[MapKind, dict[int, bool]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    """For each image with a lesion of a known class, whether the map peaks at a lesion."""

    def note_maps(self, position: int, case: Case, image: UprightImage, maps: Maps) -> None:
        for (slot, kind), heatmap in maps.items():
            if slot is not case.slot:
                continue
            if kind in (MapKind.GRADCAM, MapKind.ATTENTION):
                self.map_peaks[position] = heatmap.values.max()
            if any(lesion.patch_class for lesion in case.lesions):
                self.map_hits[kind][position] = peak_finds_lesion(
                    heatmap, case, image.file_to_upright
                )


@dataclass(frozen=True, eq=False)
class Sample:
    """Cases that no network was trained on."""

    cases: Sequence[Case]
    data: str
    split: HeldOut

    @property
    def images(self) -> list[Image]:
        return [case.image for case in self.cases]

    def check_has_both_classes(self) -> None:
        if len(set(self.truth("breast"))) < 2:
            raise MammoViewError(
                f"The {self.split} split needs both malignant and other breasts; "
                f"it has {len(self.cases)} images."
            )

    def truth(self, unit: Unit) -> Array:
        groups = grouped(self.cases, unit)
        return np.array([any(self.cases[i].malignant for i in group) for group in groups], bool)

    def patients(self, unit: Unit) -> Array:
        return np.array([self.cases[group[0]].patient_id for group in grouped(self.cases, unit)])

    def scored(self, unit: Unit, logits: Doubles) -> tuple[Array, Doubles, Array]:
        """Truth, logits and patients of the cases that have a logit."""
        known = np.isfinite(logits)
        return self.truth(unit)[known], logits[known], self.patients(unit)[known]

    def measure(self, unit: Unit, logits: Doubles) -> Measurement:
        truth, scores, patients = self.scored(unit, logits)
        if len(set(truth)) < 2:
            raise MammoViewError(f"An AUC needs both malignant and other {self.split} cases.")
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


def held_out_sample(card: Card, dataset: Dataset, split: Choice, data: str) -> Sample:
    """`all` is for outside data, where every image is a test image."""
    splits = dataset.splits(card.training.validation_share, card.training.validation_fold)
    cases = [case for _, case in dataset.listed] if split == "all" else splits[split]
    if not cases:
        raise MammoViewError(f"The dataset has no {split} images.")
    is_outside = not card.training.has_seen(image_hashes(splits["train"]))
    if split == "validation" and is_outside and not dataset.lists_validation:
        raise MammoViewError(f"{card.id} was not trained on this data. Use --split all or test.")
    check_unseen(card, cases)
    return Sample(
        [case.knowing(card.training.lesion_kinds) for case in cases],
        data,
        "test" if split == "all" else split,
    )


def check_unseen(card: Card, cases: Sequence[Case]) -> None:
    if seen := card.training.has_seen(image_hashes(cases)):
        raise MammoViewError(
            f"{card.id} was trained on {seen} of the {len(cases)} images that would measure it. "
            "That would inflate the figures; hold out other patients."
        )


def predict(network: nn.Module, blueprint: Blueprint, cases: Sequence[Case]) -> Predictions:
    best_device().place(network)
    predictions = Predictions(np.full(len(cases), np.nan))
    if isinstance(network, MultiPatchDenseNet):
        _predict_images(network, blueprint, cases, predictions)
    elif isinstance(network, MultiViewNetwork):
        _predict_exams(network, blueprint, cases, predictions)
    return predictions


def _predict_images(
    network: MultiPatchDenseNet, blueprint: Blueprint, cases: Sequence[Case], into: Predictions
) -> None:
    logits, device = np.zeros(len(cases)), best_device()
    for position, case in enumerate(tqdm(cases, "Scoring images", mininterval=2)):
        image = load_image(case.image)
        prepared = prepare(crop_to_breast(image), blueprint.preprocessing)
        outcome = score_image(network, blueprint, case.slot, prepared, device)
        logits[position] = outcome.logit
        into.note_maps(position, case, image, outcome.maps)
        peaks = np.array([each.peak for each in outcome.candidates])
        scores = np.array([each.strength for each in outcome.candidates])
        into.marks.append(
            Marks(scores, near_lesions(peaks, case, image.file_to_upright), case.fully_boxed)
        )
    by_breast = np.array(
        [mean_of_views(logits[views].tolist()) for views in grouped(cases, "breast")]
    )
    into.logits = {"image": logits, "breast": by_breast}


def _predict_exams(
    network: MultiViewNetwork, blueprint: Blueprint, cases: Sequence[Case], into: Predictions
) -> None:
    outcomes, device = {}, best_device()
    for members in tqdm(grouped(cases, "exam"), "Scoring exams", mininterval=2):
        positions = {cases[position].image: position for position in members}
        slots = Exam("", "", tuple(positions)).slots
        images = {slot: load_image(image) for slot, image in slots.items()}
        crops = {slot: crop_to_breast(image) for slot, image in images.items()}
        outcome = score_views(network, blueprint, prepare_views(crops, blueprint), device)
        outcomes[cases[members[0]].exam_id] = outcome.logit, outcome.breasts
        for image in images.values():
            position = positions[image.source]
            into.note_maps(position, cases[position], image, outcome.maps)
    breasts = (cases[views[0]] for views in grouped(cases, "breast"))
    by_breast = [outcomes[case.exam_id][1].get(case.slot.side) for case in breasts]
    by_exam = [logit for logit, _ in outcomes.values()]
    into.logits = {"breast": np.array(by_breast, float), "exam": np.array(by_exam, float)}
