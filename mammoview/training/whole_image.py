"""The whole-image head, trained on features that the frozen backbones compute once."""

from collections.abc import Sequence

import torch
from torch import nn
from tqdm import tqdm

from mammoview.networks.multipatch import MultiPatchDenseNet
from mammoview.scoring.inference import backbone_features
from mammoview.scoring.preprocessing import standardise
from mammoview.training.examples import Example
from mammoview.training.loop import Stage, fit
from mammoview.training.recipe import Recipe


def train_head(
    network: MultiPatchDenseNet, examples: Sequence[Example], recipe: Recipe, stage: Stage
) -> None:
    stage.device.place(network.eval())
    cached = [
        backbone_features(network, standardise(e.pixels, recipe.preprocessing), stage.device)
        for e in tqdm(examples)
    ]

    def batch_loss(random):
        picks = random.integers(len(examples), size=recipe.whole.batch)
        logits = torch.cat([network.forward_head(cached[i]) for i in picks])
        return nn.functional.binary_cross_entropy_with_logits(
            logits, torch.tensor([float(examples[i].case.malignant) for i in picks])
        )

    fit(network.head.train(), batch_loss, recipe.whole, stage)
