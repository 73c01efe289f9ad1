"""The fast path of each network, from prepared pixels to logits and maps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from mammoview.arrays import Floats
from mammoview.networks.multipatch import MultiPatchDenseNet
from mammoview.networks.transformer import MultiViewTransformer
from mammoview.scoring.attention import rollout
from mammoview.scoring.device import Device
from mammoview.scoring.gradcam import logit_and_gradcam


@dataclass(frozen=True, eq=False)
class TransformerOutput:
    logit: float
    """For all the views together."""
    group_logits: list[float]
    attention: Floats
    """A map for each view."""


@torch.no_grad()
def run_transformer(
    network: MultiViewTransformer,
    views: Sequence[Floats],
    groups: Sequence[Sequence[int]],
    device: Device,
) -> TransformerOutput:
    """Score standardised views together, and each group of them (a breast) apart."""
    local: list[torch.Tensor] = []
    joint: list[torch.Tensor] = []
    with device.autocast():
        tokens = network.forward_local(device.tensor(np.stack(views)[None]), local)
        together = network.forward_global(tokens, joint)
        apart = [
            together if len(group) == len(views) else network.forward_global(tokens[:, list(group)])
            for group in groups
        ]
    logit, *group_logits = (
        network.forward_head(each.float()).item() for each in [together, *apart]
    )
    return TransformerOutput(logit, group_logits, rollout(local, joint, len(views)))


@torch.no_grad()
def backbone_features(
    network: MultiPatchDenseNet, image: Floats, device: Device
) -> list[torch.Tensor]:
    with device.autocast():
        return network.forward_features(device.images(image[None]))


def run_multipatch(
    network: MultiPatchDenseNet, image: Floats, device: Device
) -> tuple[float, Floats]:
    """A standardised image's logit and Grad-CAM. The head is small, so it runs in float32."""
    features = [each.float() for each in backbone_features(network, image, device)]
    return logit_and_gradcam(network.head, features)
