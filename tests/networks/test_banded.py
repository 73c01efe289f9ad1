import pytest
import torch

from mammoview.networks import banded
from mammoview.scoring.weights import load_network


@pytest.mark.parametrize("shape", [(32, 32), (352, 96)])
def test_bands_give_timm_s_features(models, monkeypatch, shape):
    monkeypatch.setattr(banded, "_BAND_BYTES", 2**13)
    monkeypatch.setattr(banded, "_STEM_BAND_PX", 2**10)
    layers = load_network(models.multipatch).branches[0].features
    image = torch.randn(1, 1, *shape, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(
        banded.BandedDenseNet(layers, torch.float32)(image), layers(image), atol=1e-3, rtol=1e-3
    )
