import pytest
import torch

from mammoview.networks import banded
from mammoview.scoring.weights import load_network


@pytest.mark.parametrize("shape", [(32, 32), (352, 96)])
@pytest.mark.parametrize("changed", ["norm0.running_mean", "transition1.conv.weight", "norm5.bias"])
def test_bands_give_timm_s_features_wherever_the_backbones_part(
    models, monkeypatch, shape, changed
):
    monkeypatch.setattr(banded, "_BAND_BYTES", 2**13)
    monkeypatch.setattr(banded, "_STEM_BAND_PX", 2**10)
    first, second, third = (each.features for each in load_network(models.multipatch).branches)
    second.load_state_dict(first.state_dict())
    second.state_dict()[changed].mul_(1.5)
    image = torch.randn(1, 1, *shape, generator=torch.Generator().manual_seed(0))
    backbones = first, second, third
    features = banded.banded_features(backbones, [image] * 3, torch.float32)
    torch.testing.assert_close(features, [each(image) for each in backbones], atol=1e-3, rtol=1e-3)
