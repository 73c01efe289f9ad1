import json
import shutil
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file

from mammoview.errors import BundleError
from mammoview.locations import SHIPPED_WEIGHTS
from mammoview.scoring.card import Bundle
from mammoview.scoring.models import Models
from mammoview.scoring.weights import load_network
from mammoview.scoring.wording import summarise


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(SHIPPED_WEIGHTS / "transformer", tmp_path / "bundle")


def test_the_shipped_bundles_are_small_half_precision_and_calibrated(models):
    sizes = [path.stat().st_size for path in SHIPPED_WEIGHTS.rglob("*") if path.is_file()]
    assert max(sizes) < 50e6
    assert sum(sizes) < 100e6
    for path in SHIPPED_WEIGHTS.rglob("*.safetensors"):
        assert {each.dtype for each in load_file(path).values()} <= {torch.float16, torch.int64}
    assert models.combination.transformer_id == models.transformer.card.id


def test_a_calibration_is_not_applied_to_another_transformer(models):
    other = replace(models.transformer, card=models.transformer.card.changed(name="other"))
    paired = replace(models, transformer=other)
    assert (paired.combination.bias, paired.combination.measured) == (0, ())
    assert "not calibrated together" in summarise(paired)


def test_damaged_weights_are_refused(copy):
    weights = max(copy.glob("*.safetensors"))
    weights.write_bytes(weights.read_bytes()[:-2] + b"\1\1")
    with pytest.raises(BundleError, match="damaged"):
        load_network(Bundle.open(copy))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"weights": {}}, "do not fit"),
        ({"weights": {"../outside.safetensors": ""}}, "not valid"),
        ({"weights": {"model.pt": ""}}, "not valid"),
        ({"weights": {"absent.safetensors": ""}}, "cannot be read"),
        ({"format": 2}, "format"),
        ({"measured": []}, "measured"),
        ({"preprocessing": {"pixel_size_um": 100}}, "square_px"),
    ],
)
def test_a_wrong_card_is_refused(copy, change, message):
    card = copy / "card.json"
    card.write_text(json.dumps(json.loads(card.read_text("utf-8")) | change))
    with pytest.raises(BundleError, match=message):
        load_network(Bundle.open(copy))


def test_a_bundle_in_the_wrong_role_is_refused(copy):
    with pytest.raises(BundleError, match="is a transformer bundle"):
        Models.open(multipatch=copy)


@pytest.mark.parametrize("name", ["card.json", "weights-1.safetensors"])
def test_a_link_cannot_lead_out_of_a_bundle(copy, tmp_path_factory, name):
    outside = (copy / name).rename(tmp_path_factory.mktemp("outside") / name)
    (copy / name).symlink_to(outside)
    with pytest.raises(BundleError, match="not a plain file"):
        load_network(Bundle.open(copy))
