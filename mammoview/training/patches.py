"""Training a patch classifier."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from mammoview.arrays import Doubles, Floats
from mammoview.errors import MammoViewError
from mammoview.exams.geometry import scaling, shifting, warp
from mammoview.networks.patch_classifiers import PatchClassifier
from mammoview.scoring.card import Preprocessing
from mammoview.scoring.preprocessing import standardise
from mammoview.training.examples import Example, random_turn, vary_appearance
from mammoview.training.loop import Stage, fit
from mammoview.training.patch_places import (
    background_centres,
    is_background,
    lesion_centres,
    wandering_centre,
)
from mammoview.training.recipe import PatchSchedule

BACKGROUND = 0
_BACKGROUND_SHARE = 0.4
_BACKGROUND_TRIES = 1000
_EXTRA_SHARE = 0.15
Place = tuple[Example, Doubles]


def cut_patch(example: Example, centre: Doubles, size: int, turn: Doubles | None = None) -> Floats:
    about_centre = shifting(-centre[0], -centre[1])
    turned = about_centre if turn is None else turn @ about_centre
    return warp(example.pixels, shifting(size / 2, size / 2) @ turned, size, size)


class PatchSampler:
    """Draws varied patches. Lesions are oversampled: each class that has any is equally likely."""

    def __init__(self, examples: Sequence[Example], size_px: int) -> None:
        self._size = size_px
        self._normal = [example for example in examples if example.case.fully_boxed]
        self._boxes: defaultdict[int, list[Place]] = defaultdict(list)
        for example in examples:
            for lesion, box in zip(example.case.lesions, example.boxes, strict=True):
                if lesion.patch_class:
                    self._boxes[lesion.patch_class].append((example, box))
        if not (self._boxes and self._normal):
            raise MammoViewError(
                "Patch classifiers need lesion boxes or masks on the training images."
            )

    def draw(self, random: np.random.Generator) -> tuple[Floats, int]:
        is_lesion = random.random() >= _BACKGROUND_SHARE
        label = int(random.choice(sorted(self._boxes))) if is_lesion else BACKGROUND
        example, centre = self.place(label, random)
        turn = random_turn(random, degrees=25, zoom=0.2) @ scaling(random.choice([-1, 1]), 1)
        if random.random() < 0.5:
            turn = turn[[1, 0, 2]]
        return vary_appearance(cut_patch(example, centre, self._size, turn), random), label

    def place(self, label: int, random: np.random.Generator) -> Place:
        if label != BACKGROUND:
            example, box = self._boxes[label][random.integers(len(self._boxes[label]))]
            return example, wandering_centre(box, self._size, random)
        for _ in range(_BACKGROUND_TRIES):
            example = self._normal[random.integers(len(self._normal))]
            centre = random.uniform(0, example.pixels.shape[::-1])
            # Bright places are favoured: dense tissue is what gets mistaken for a mass.
            if is_background(example, centre, self._size, brighter_than=random.uniform(0, 0.6)):
                return example, centre
        raise _no_room()


class PaperPatchSampler(PatchSampler):
    """Draws from the fixed set of places that the paper describes."""

    def __init__(self, examples: Sequence[Example], size_px: int) -> None:
        super().__init__(examples, size_px)
        random = np.random.default_rng(0)
        self._places = {
            label: [
                (each, centre)
                for each, box in boxes
                for centre in lesion_centres(box, size_px, random)
            ]
            for label, boxes in self._boxes.items()
        }
        self._places[BACKGROUND] = [
            (each, centre)
            for each in examples
            for centre in background_centres(each, size_px, random)
        ]
        if not self._places[BACKGROUND]:
            raise _no_room()

    def place(self, label: int, random: np.random.Generator) -> Place:
        return self._places[label][random.integers(len(self._places[label]))]


def _no_room() -> MammoViewError:
    return MammoViewError("The lesions leave no room for background patches of this size.")


def train_patch_classifier(
    classifier: PatchClassifier,
    examples: Sequence[Example],
    extra: Sequence[Example],
    size_px: int,
    settings: Preprocessing,
    schedule: PatchSchedule,
    stage: Stage,
) -> None:
    """`extra` examples come from other data. They teach only lesion against background.

    Otherwise a set of cancers from one kind of machine would teach that the machine means cancer.
    """
    sampler_type = PaperPatchSampler if schedule.sampling == "paper" else PatchSampler
    main = sampler_type(examples, size_px)
    other = sampler_type(extra, size_px) if extra else None
    classifier.train().requires_grad_()
    if schedule.frozen_blocks:
        for name, layer in classifier.features.named_children():
            layer.eval().requires_grad_(False)
            if name == f"transition{schedule.frozen_blocks}":
                break

    def batch_loss(random: np.random.Generator) -> Tensor:
        samplers = [
            other if other and random.random() < _EXTRA_SHARE else main
            for _ in range(schedule.batch)
        ]
        patches, labels = zip(*(sampler.draw(random) for sampler in samplers), strict=True)
        logits = classifier(stage.device.images(standardise(np.stack(patches), settings))).float()
        targets = stage.device.tensor(np.array(labels))
        exact = nn.functional.cross_entropy(logits, targets, reduction="none", label_smoothing=0.02)
        any_lesion = logits.logsumexp(1) - logits[:, BACKGROUND + 1 :].logsumexp(1)
        is_extra = stage.device.tensor(np.array([sampler is other for sampler in samplers]))
        return torch.where(is_extra & (targets != BACKGROUND), any_lesion, exact).mean()

    fit(classifier, batch_loss, schedule, stage)
