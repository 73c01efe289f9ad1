"""The whole-image head, trained on features that the frozen backbones compute once."""

from collections.abc import Sequence

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from mammoview.arrays import Mask
from mammoview.exams.geometry import gaps
from mammoview.files import replacing
from mammoview.networks.multipatch import MultiPatchDenseNet
from mammoview.scoring.inference import backbone_features
from mammoview.scoring.preprocessing import standardise
from mammoview.training.examples import Example
from mammoview.training.loop import Stage, fit, malignancy_loss
from mammoview.training.recipe import Recipe

_CHANNEL_DROPOUT = 0.3
_CLEAR_OF_LESIONS_MM = 12.0


def train_head(
    network: MultiPatchDenseNet,
    examples: Sequence[Example],
    recipe: Recipe,
    backbones: Stage,
    stage: Stage,
) -> None:
    """`backbones` is the stage that made them. Each image's features go beside its checkpoint."""
    head, device, schedule = network.head, stage.device, recipe.whole
    device.place(network.eval())

    def features_of(position: int) -> list[Tensor]:
        path = backbones.checkpoints / backbones.digest / f"{position}.safetensors"
        if not path.exists():
            pixels = standardise(examples[position].pixels, recipe.preprocessing)
            with torch.autocast(device.kind, enabled=False):
                maps = backbone_features(network, pixels, device)
            with replacing(path) as scratch:
                copies = (each.clone(memory_format=torch.contiguous_format) for each in maps)
                save_file({str(n): each for n, each in enumerate(copies)}, scratch)
        stored = load_file(path, device.kind)
        return [stored[str(n)] for n in range(len(stored))]

    def image_loss(position: int) -> Tensor:
        example, features = examples[position], features_of(position)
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
