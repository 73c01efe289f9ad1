"""The whole-image head, trained on features that the frozen backbones compute once."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from tqdm import tqdm

from mammoview.arrays import Mask
from mammoview.exams.geometry import gaps
from mammoview.files import replacing
from mammoview.networks.multipatch import MultiPatchDenseNet
from mammoview.scoring.card import Preprocessing
from mammoview.scoring.inference import backbone_features
from mammoview.scoring.preprocessing import standardise
from mammoview.training.examples import Example
from mammoview.training.loop import Stage, fit, malignancy_loss
from mammoview.training.recipe import Recipe

_CHANNEL_DROPOUT = 0.3
_CLEAR_OF_LESIONS_MM = 12.0


def cache_features(
    network: MultiPatchDenseNet, examples: Sequence[Example], settings: Preprocessing, stage: Stage
) -> list[Path]:
    """A file for each example, beside the checkpoints."""
    stage.device.place(network.eval())
    paths = [stage.checkpoints / stage.digest / f"{n}.safetensors" for n in range(len(examples))]
    for example, path in zip(tqdm(examples, "Features", mininterval=5), paths, strict=True):
        if not path.exists():
            maps = backbone_features(network, standardise(example.pixels, settings), stage.device)
            with replacing(path) as scratch:
                save_file({str(n): each.contiguous() for n, each in enumerate(maps)}, scratch)
    return paths


def train_head(
    network: MultiPatchDenseNet,
    examples: Sequence[Example],
    cached: Sequence[Path],
    recipe: Recipe,
    stage: Stage,
) -> None:
    head, device, schedule = network.head, stage.device, recipe.whole

    def image_loss(position: int) -> Tensor:
        example, stored = examples[position], load_file(cached[position], device.kind)
        features = [stored[str(n)] for n in range(len(stored))]
        thinned = [nn.functional.dropout2d(each, _CHANNEL_DROPOUT) for each in features]
        if head.pooling == "lesions":
            logit = head(thinned, network.forward_places(features))
            return malignancy_loss(logit, [example.case.malignant])
        cells = head.forward_cells(thinned)
        loss = malignancy_loss(head.forward_pooled(cells), [example.case.malignant])
        # Where every image has a lesion, the rest of the breast stands in for a normal one.
        margin = _CLEAR_OF_LESIONS_MM / recipe.preprocessing.pixel_size_mm
        clear = [_clear_cells(example, each.shape[2], each.shape[3], margin) for each in features]
        if (
            recipe.box_supervision
            and example.case.fully_boxed
            and all(each.any() for each in clear)
        ):
            normal = [
                each[:, :, device.tensor(mask)] for each, mask in zip(cells, clear, strict=True)
            ]
            loss = loss + nn.functional.softplus(head.forward_pooled(normal).float()).mean()
        return loss

    def batch_loss(random: np.random.Generator) -> Tensor:
        drawn = random.integers(len(examples), size=schedule.batch)
        return torch.stack([image_loss(position) for position in drawn]).mean()

    fit(head.train(), batch_loss, schedule, stage)


def _clear_cells(example: Example, rows: int, columns: int, margin: float) -> Mask:
    """For each feature cell in turn, whether it is over `margin` pixels from every lesion."""
    y, x = np.indices((rows, columns)).reshape(2, -1) + 0.5
    centres = np.stack([x / columns, y / rows], -1) * example.pixels.shape[::-1]
    return np.asarray((np.linalg.norm(gaps(centres, example.boxes), axis=-1) > margin).all(1))
