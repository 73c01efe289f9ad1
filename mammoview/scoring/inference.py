"""The fast path of each network, from standardised pixels to logits and maps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from mammoview.arrays import Floats
from mammoview.exams.model import Slot
from mammoview.networks.banded import banded_features
from mammoview.networks.multipatch import MultiPatchDenseNet
from mammoview.networks.multiview import MultiViewNetwork
from mammoview.networks.patch_classifiers import PatchClassifier
from mammoview.networks.transformer import MultiViewTransformer
from mammoview.scoring.attention import between_views, rollout
from mammoview.scoring.device import Device
from mammoview.scoring.gradcam import Evidence, explain_head


@dataclass(frozen=True, eq=False)
class MultiViewOutput:
    logit: float
    """For all the views together."""
    group_logits: list[float]
    attention: Floats | None = None
    """A rollout for each view, from a transformer."""
    links: Floats | None = None
    """See `attention.between_views`."""


@dataclass(frozen=True, eq=False)
class PatchOutput:
    evidence: Evidence
    class_logits: Floats
    """(classes, rows, columns): what the patch classifiers say of each place."""


@torch.no_grad()
def run_multiview(
    network: MultiViewNetwork,
    views: Sequence[Floats],
    slots: Sequence[Slot],
    groups: Sequence[Sequence[int]],
    device: Device,
    with_links: bool = False,
) -> MultiViewOutput:
    """Score the views together, and each group of them (a breast) apart."""
    pixels = device.tensor(np.stack(views)[None])
    if isinstance(network, MultiViewTransformer):
        return _run_transformer(network, pixels, groups, device, with_links)
    numbers = device.tensor(np.array([[list(Slot).index(slot) for slot in slots]]))
    with device.autocast():
        logit, *group_logits = (
            network(pixels[:, group], numbers[:, group]).item()
            for group in map(list, [range(len(views)), *groups])
        )
    return MultiViewOutput(logit, group_logits)


def _run_transformer(
    network: MultiViewTransformer,
    pixels: torch.Tensor,
    groups: Sequence[Sequence[int]],
    device: Device,
    with_links: bool,
) -> MultiViewOutput:
    count = pixels.shape[1]
    local: list[torch.Tensor] = []
    joint: list[torch.Tensor] = []
    with device.autocast():
        tokens = network.forward_local(pixels, local)
        together = network.forward_global(tokens, joint)
        apart = [
            together if len(group) == count else network.forward_global(tokens[:, list(group)])
            for group in groups
        ]
    logit, *group_logits = (
        network.forward_head(each.float()).item() for each in [together, *apart]
    )
    links = between_views(joint, count) if with_links else None
    return MultiViewOutput(logit, group_logits, rollout(local, joint, count), links)


@torch.no_grad()
def backbone_features(
    network: MultiPatchDenseNet, image: Floats, device: Device
) -> list[torch.Tensor]:
    pixels = device.images(image[None])
    if device.kind == "cpu" and all(type(each) is PatchClassifier for each in network.classifiers):
        backbones = [each.features for each in network.classifiers]
        return banded_features(backbones, network.branch_inputs(pixels), device.precision)
    with device.autocast():
        return network.forward_features(pixels)


@torch.no_grad()
def run_multipatch(network: MultiPatchDenseNet, image: Floats, device: Device) -> PatchOutput:
    """The heads are small, so they run in float32."""
    features = [each.float() for each in backbone_features(network, image, device)]
    places = network.forward_places(features)
    return PatchOutput(explain_head(network.head, features, places), places[0].cpu().numpy())
