"""A bundle's weights: half-precision safetensors files, checked against the card."""

import hashlib
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from mammoview.errors import BundleError, explain
from mammoview.files import replacing
from mammoview.networks.multipatch import MultiPatchDenseNet
from mammoview.networks.transformer import MultiViewTransformer
from mammoview.scoring.card import Architecture, Bundle, TransformerArchitecture

_FILE_BYTES = 30 * 10**6


def build_network(architecture: Architecture) -> nn.Module:
    if isinstance(architecture, TransformerArchitecture):
        return MultiViewTransformer(architecture.backbone, architecture.local_blocks)
    branches = len(architecture.patch_sizes_mm)
    return MultiPatchDenseNet(
        architecture.backbone, branches, architecture.hidden, architecture.pooling
    )


def load_network(bundle: Bundle) -> nn.Module:
    """The bundle's network in float32 on the CPU, ready to evaluate."""
    tensors: dict[str, Tensor] = {}
    # On the meta device nothing is initialised, so no untrained weight can survive loading.
    with torch.device("meta"):
        network = build_network(bundle.card.architecture)
    try:
        for name, digest in bundle.card.weights.items():
            data = (bundle.folder / name).read_bytes()
            if hashlib.sha256(data).hexdigest() != digest:
                raise BundleError(f"{bundle.folder / name} is damaged: it does not match its card.")
            tensors |= safetensors.torch.load(data)
        network.load_state_dict(tensors, assign=True)
    except OSError as error:
        raise BundleError(f"The weights cannot be read. {explain(error)}") from error
    except (RuntimeError, SafetensorError) as error:
        raise BundleError(f"The weights in {bundle.folder} do not fit its card.") from error
    return network.float().eval().requires_grad_(False)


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
        with replacing(folder / name) as scratch:
            scratch.write_bytes(data)
        digests[name] = hashlib.sha256(data).hexdigest()
    return digests
