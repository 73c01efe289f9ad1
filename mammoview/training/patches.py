"""Training a patch classifier."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from mammoview.arrays import Array, Doubles, Floats
from mammoview.errors import MammoViewError
from mammoview.exams.geometry import scaling, shifting, warp
from mammoview.networks.patch_classifiers import BACKGROUND, CELL_PX, PatchClassifier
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
from mammoview.training.regions import Region, cut_region, region_loss

_BACKGROUND_SHARE = 0.4
_REGION_BACKGROUND_SHARE = 0.25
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
        label = self._label(_BACKGROUND_SHARE, random)
        example, centre = self.place(label, random)
        return vary_appearance(cut_patch(example, centre, self._size, _turn(random)), random), label

    def draw_region(self, size: int, pixel_mm: float, random: np.random.Generator) -> Region:
        label = self._label(_REGION_BACKGROUND_SHARE, random)
        if label == BACKGROUND:
            example, centre = self.place(label, random)
        else:
            example, box = self._boxes[label][random.integers(len(self._boxes[label]))]
            centre = box.mean(0) + random.uniform(-size / 4, size / 4, 2)
        region = cut_region(example, centre, _turn(random), size, pixel_mm)
        return replace(region, pixels=vary_appearance(region.pixels, random))

    def _label(self, background_share: float, random: np.random.Generator) -> int:
        is_lesion = random.random() >= background_share
        return int(random.choice(sorted(self._boxes))) if is_lesion else BACKGROUND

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


def _turn(random: np.random.Generator) -> Doubles:
    turn = random_turn(random, degrees=25, zoom=0.2) @ scaling(random.choice([-1, 1]), 1)
    return turn[[1, 0, 2]] if random.random() < 0.5 else turn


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
    # A region says what each of its places holds, so its middle need not be far from a lesion.
    size_px = CELL_PX if schedule.region_px else size_px
    main = sampler_type(examples, size_px)
    other = sampler_type(extra, size_px) if extra else None
    classifier.train().requires_grad_()
    if schedule.frozen_blocks:
        for name, layer in classifier.features.named_children():
            layer.eval().requires_grad_(False)
            if name == f"transition{schedule.frozen_blocks}":
                break

    def inputs(pixels: Sequence[Floats]) -> Tensor:
        return stage.device.images(standardise(np.stack(pixels), settings))

    def batch_loss(random: np.random.Generator) -> Tensor:
        is_extra = (random.random(schedule.batch) < _EXTRA_SHARE) & bool(other)
        samplers = [other if other and each else main for each in is_extra]
        if not schedule.region_px:
            patches, labels = zip(*(sampler.draw(random) for sampler in samplers), strict=True)
            return _losses(classifier(inputs(patches)).float(), np.array(labels), is_extra).mean()
        regions = [
            each.draw_region(schedule.region_px, settings.pixel_size_mm, random)
            for each in samplers
        ]
        features = classifier.forward_features(inputs([each.pixels for each in regions]))
        logits = classifier.forward_places(features).flatten(2)
        classes = np.stack([each.classes for each in regions])
        return region_loss(_losses(logits, classes, is_extra[:, None]), regions)

    fit(classifier, batch_loss, schedule, stage)


def _losses(logits: Tensor, classes: Array, is_extra: Array) -> Tensor:
    targets = torch.as_tensor(classes, device=logits.device)
    exact = nn.functional.cross_entropy(logits, targets, reduction="none", label_smoothing=0.02)
    any_lesion = logits.logsumexp(1) - logits[:, BACKGROUND + 1 :].logsumexp(1)
    is_vague = torch.as_tensor(is_extra & (classes != BACKGROUND), device=logits.device)
    return torch.where(is_vague, any_lesion, exact)
