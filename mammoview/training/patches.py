"""Patch classifiers: lesion and background patches, drawn afresh for every step."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from torch import Tensor, nn

from mammoview.arrays import Doubles, Floats
from mammoview.errors import MammoViewError
from mammoview.exams.geometry import scaling, shifting, warp
from mammoview.scoring.card import Preprocessing
from mammoview.scoring.preprocessing import standardise
from mammoview.training.dataset import Lesion
from mammoview.training.examples import Example, random_turn, vary_appearance
from mammoview.training.loop import Stage, fit
from mammoview.training.recipe import PatchSchedule

BACKGROUND = 0
_BACKGROUND_SHARE = 0.4
_BACKGROUND_TRIES = 1000


def lesion_class(lesion: Lesion) -> int | None:
    if lesion.malignant is None:
        return None
    return (1 if lesion.kind == "mass" else 3) + lesion.malignant


class PatchSampler:
    """Draws patches with every class of lesion equally likely."""

    def __init__(self, examples: Sequence[Example], size_px: int) -> None:
        self._size = size_px
        self._normal = [example for example in examples if example.case.fully_boxed]
        self._lesions: defaultdict[int, list[tuple[Example, Doubles]]] = defaultdict(list)
        for example in examples:
            for lesion, box in zip(example.case.lesions, example.boxes, strict=True):
                if label := lesion_class(lesion):
                    self._lesions[label].append((example, box))
        if not (self._lesions and self._normal):
            raise MammoViewError(
                "Patch classifiers need lesion boxes on the training images. Give --lesions."
            )

    def draw(self, random: np.random.Generator) -> tuple[Floats, int]:
        if random.random() < _BACKGROUND_SHARE:
            label = BACKGROUND
            example, centre = self.background_place(random)
        else:
            label = int(random.choice(sorted(self._lesions)))
            example, box = self._lesions[label][random.integers(len(self._lesions[label]))]
            # Anywhere on a lesion that is larger than the patch; otherwise keep it in view.
            reach = np.maximum(np.abs(box[1] - box[0] - self._size) * 0.35, self._size * 0.1)
            centre = box.mean(0) + random.uniform(-reach, reach)
        turn = random_turn(random, degrees=25, zoom=0.2) @ scaling(random.choice([-1, 1]), 1)
        if random.random() < 0.5:
            turn = turn[[1, 0, 2]]
        to_patch = shifting(self._size / 2, self._size / 2) @ turn @ shifting(*-centre)
        return vary_appearance(
            warp(example.pixels, to_patch, self._size, self._size), random
        ), label

    def background_place(self, random: np.random.Generator) -> tuple[Example, Doubles]:
        """The centre of a patch on the breast that is clear of every lesion."""
        for _ in range(_BACKGROUND_TRIES):
            example = self._normal[random.integers(len(self._normal))]
            centre = random.uniform(0, example.pixels.shape[::-1])
            gaps = np.maximum(example.boxes[:, 0] - centre, centre - example.boxes[:, 1]).max(1)
            # Bright places are favoured: dense tissue is what gets mistaken for a mass.
            bright = example.pixels[int(centre[1]), int(centre[0])] > random.uniform(0, 0.6)
            if bright and (gaps > self._size * 0.55).all():
                return example, centre
        raise MammoViewError("The lesions leave no room for background patches of this size.")


def train_patch_classifier(
    classifier: nn.Module,
    sampler: PatchSampler,
    settings: Preprocessing,
    schedule: PatchSchedule,
    stage: Stage,
) -> None:
    classifier.train().requires_grad_()
    if schedule.frozen_blocks:
        for name, layer in classifier.get_submodule("features").named_children():
            layer.eval().requires_grad_(False)
            if name == f"transition{schedule.frozen_blocks}":
                break

    def batch_loss(random: np.random.Generator) -> Tensor:
        patches, labels = zip(*(sampler.draw(random) for _ in range(schedule.batch)), strict=True)
        logits = classifier(stage.device.images(standardise(np.stack(patches), settings)))
        targets = stage.device.tensor(np.array(labels))
        return nn.functional.cross_entropy(logits, targets, label_smoothing=0.02)

    fit(classifier, batch_loss, schedule, stage)
