"""A bundle's weights: half-precision safetensors files, checked against the card."""

import hashlib
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from mammoview.errors import BundleError, explain
from mammoview.files import write_bytes
from mammoview.networks.multipatch import MultiPatchDenseNet
from mammoview.networks.patch_classifiers import PatchClassifier, PyramidPatchClassifier
from mammoview.networks.resnets import MultiViewResNet
from mammoview.networks.transformer import MultiViewTransformer
from mammoview.scoring.architecture import Architecture, ResNetArchitecture, TransformerArchitecture
from mammoview.scoring.card import Bundle, read_inside

_FILE_BYTES = 30 * 10**6


def build_network(architecture: Architecture, timm_tag: str = "") -> nn.Module:
    """`timm_tag` names pretrained weights to download; without it the weights are random."""
    backbone, pretrained = f"{architecture.backbone}.{timm_tag}".rstrip("."), bool(timm_tag)
    if isinstance(architecture, TransformerArchitecture):
        return MultiViewTransformer(backbone, architecture.local_blocks, pretrained)
    if isinstance(architecture, ResNetArchitecture):
        return MultiViewResNet(backbone, architecture.fusion, pretrained)
    classifier = PyramidPatchClassifier if architecture.pyramid else PatchClassifier
    branches = [classifier(backbone, pretrained) for _ in architecture.patch_sizes_mm]
    return MultiPatchDenseNet(
        branches, architecture.branch_coarsening, architecture.hidden, architecture.pooling
    )


def load_network(bundle: Bundle) -> nn.Module:
    """The bundle's network in float32 on the CPU, ready to evaluate."""
    tensors: dict[str, Tensor] = {}
    # On the meta device nothing is initialised, so no untrained weight can survive loading.
    with torch.device("meta"):
        network = build_network(bundle.card.architecture)
    try:
        for name, digest in bundle.card.weights.items():
            data = read_inside(bundle.folder, name)
            if hashlib.sha256(data).hexdigest() != digest:
                raise BundleError(f"{bundle.folder / name} is damaged: it does not match its card.")
            tensors |= safetensors.torch.load(data)
        network.load_state_dict(tensors, assign=True)
    except OSError as error:
        raise BundleError(f"The weights cannot be read. {explain(error)}") from error
    except (RuntimeError, SafetensorError) as error:
        raise BundleError(f"The weights in {bundle.folder} do not fit its card.") from error
    return network.float().eval().requires_grad_(False)


def round_for_storage(network: nn.Module) -> None:
    """Round the weights as they will be stored, so that what is measured is what is shipped.

    Matrices also fit bfloat16, so that the fast path and float32 compute with the same weights.
    """
    for parameter in network.parameters():
        if parameter.ndim > 1:
            parameter.data = parameter.data.bfloat16().float()
    network.half().float()


def save_weights(network: nn.Module, folder: Path) -> dict[str, str]:
    """Write the files and return their digests."""
    parts: list[dict[str, Tensor]] = [{}]
    size = 0
    for name, tensor in network.state_dict().items():
        stored = (tensor.half() if tensor.is_floating_point() else tensor).cpu().contiguous()
        if not stored.isfinite().all():
            raise BundleError(f"{name} does not fit in half precision.")
        size += stored.nbytes
        if size > _FILE_BYTES:
            parts.append({})
            size = stored.nbytes
        parts[-1][name] = stored
    digests = {}
    for number, part in enumerate(parts, start=1):
        data = safetensors.torch.save(part)
        name = f"weights-{number}.safetensors"
        write_bytes(folder / name, data)
        digests[name] = hashlib.sha256(data).hexdigest()
    return digests
