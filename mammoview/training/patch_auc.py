"""The patch classifiers' AUCs by lesion type and size (Quintana et al., section 2.3)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from mammoview.arrays import Doubles
from mammoview.networks.multipatch import MultiPatchDenseNet
from mammoview.networks.patch_classifiers import BACKGROUND
from mammoview.scoring.card import Card
from mammoview.scoring.device import best_device
from mammoview.scoring.preprocessing import standardise
from mammoview.stats.auc import auc
from mammoview.training.cases import Case
from mammoview.training.examples import prepare_examples
from mammoview.training.multipatch import branch_inputs
from mammoview.training.patch_places import background_centres
from mammoview.training.patches import cut_patch

_SIZES = ("small", "medium", "large")
_SIZE_LIMITS_MM = (25.6, 51.2)
_BATCH = 16


@dataclass(frozen=True)
class PatchAuc:
    classifier: str
    kind: str
    size: str
    lesions: int
    normal_against_abnormal: float
    benign_against_malignant: float
    """NaN where the group has only one of them."""


@torch.no_grad()
def patch_aucs(
    network: MultiPatchDenseNet, card: Card, cases: Sequence[Case]
) -> Iterator[PatchAuc]:
    """On a patch centred on each lesion, and a background patch from each image."""
    device = best_device()
    for classifier, (settings, size_px) in zip(
        network.classifiers, branch_inputs(card), strict=True
    ):
        random, pixel_mm = np.random.default_rng(0), settings.pixel_size_mm
        patches, kinds, sizes, malignant = [], [], [], []
        for example in prepare_examples(cases, settings):
            places: list[tuple[Doubles, str, float, bool]] = [
                (centre, "", 0, False)
                for centre in background_centres(example, size_px, random)[:1]
            ]
            for lesion, box in zip(example.case.lesions, example.boxes, strict=True):
                if lesion.patch_class and lesion.kind in card.training.lesion_kinds:
                    longest_mm = np.ptp(box, axis=0).max() * pixel_mm
                    places.append((box.mean(0), lesion.kind, longest_mm, bool(lesion.malignant)))
            for centre, kind, longest_mm, is_malignant in places:
                patches.append(standardise(cut_patch(example, centre, size_px), settings))
                kinds.append(kind)
                sizes.append(_SIZES[np.searchsorted(_SIZE_LIMITS_MM, longest_mm)])
                malignant.append(is_malignant)
        if not any(kinds):
            return
        with device.autocast():
            batches = (np.stack(patches[at : at + _BATCH]) for at in range(0, len(patches), _BATCH))
            logits = torch.cat([classifier(device.images(batch)) for batch in batches])
        chances = logits.float().softmax(1).cpu().numpy()
        abnormal = 1 - chances[:, BACKGROUND]
        # The malignant classes have the even numbers.
        malignant_share = chances[:, 2::2].sum(1) / chances[:, 1:].sum(1)
        kind_of, size_of = np.array(kinds), np.array(sizes)
        for kind in card.training.lesion_kinds:
            for size in (*_SIZES, "all"):
                group = (kind_of == kind) & ((size_of == size) | (size == "all"))
                if group.any():
                    both = group | (kind_of == "")
                    yield PatchAuc(
                        f"{size_px} px at {settings.pixel_size_um:g} µm",
                        kind,
                        size,
                        int(group.sum()),
                        auc(group[both], abnormal[both]),
                        auc(np.array(malignant)[group], malignant_share[group]),
                    )
