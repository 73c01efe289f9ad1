import pytest
import timm
import torch

from mammoview.networks.multipatch import MultiPatchDenseNet
from mammoview.networks.patch_classifiers import PatchClassifier, PyramidPatchClassifier
from mammoview.networks.resnets import MultiViewResNet
from mammoview.networks.transformer import MultiViewTransformer

DEIT = "deit_tiny_patch16_224"


@pytest.fixture(autouse=True)
def _seeded_without_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def test_one_view_is_a_plain_deit():
    network = MultiViewTransformer(DEIT, local_blocks=2).eval()
    plain = timm.create_model(DEIT, in_chans=1, num_classes=1).eval()
    plain.load_state_dict(network.deit.state_dict())
    views = torch.randn(2, 1, 224, 224)
    torch.testing.assert_close(network(views), plain(views)[:, 0])


def test_views_meet_only_in_the_global_blocks():
    network = MultiViewTransformer(DEIT, local_blocks=2).eval()
    views = torch.randn(1, 3, 224, 224)
    local, joint = [], []
    tokens = network.forward_local(views, local)
    together = network.forward_global(tokens, joint)
    assert [each.shape for each in local] == [(3, 197, 197)] * 2
    assert [each.shape for each in joint] == [(1, 591, 591)] * 10
    torch.testing.assert_close(tokens[:, :1], network.forward_local(views[:, :1]))
    assert not torch.allclose(together[:, :1], network.forward_features(views[:, :1]), atol=1e-3)
    torch.testing.assert_close(network(views), network(views.flip(1)))


def test_the_reported_attention_is_what_the_block_uses():
    network = MultiViewTransformer(DEIT, local_blocks=1).eval()
    layer, seen, reported = network.deit.blocks[0].attn, [], []
    layer.fused_attn = False
    layer.attn_drop.register_forward_hook(lambda _, __, matrix: seen.append(matrix.mean(1)))
    network.forward_local(torch.randn(1, 2, 224, 224), reported)
    torch.testing.assert_close(reported, seen)


def test_every_branch_reaches_the_score():
    network = MultiPatchDenseNet(
        [PatchClassifier("densenet121") for _ in range(3)], (1, 1.5, 2), 16, "max"
    ).eval()
    features = network.forward_features(torch.randn(1, 1, 192, 64))
    assert [each.shape for each in features] == [(1, 1024, 6, 2), (1, 1024, 4, 1), (1, 1024, 3, 1)]
    for branch in range(3):
        changed = [each + (n == branch) for n, each in enumerate(features)]
        assert network.forward_head(changed) != network.forward_head(features)


@pytest.mark.parametrize(
    ("classifier_type", "sides"), [(PatchClassifier, [2]), (PyramidPatchClassifier, [8, 4, 2])]
)
def test_a_patchs_logits_are_the_mean_of_its_cells(classifier_type, sides):
    classifier, patches = classifier_type("densenet121").eval(), torch.randn(2, 1, 64, 64)
    features = classifier.forward_features(patches)
    assert [each.shape[1:3] for each in features] == list(
        zip(classifier.channels, sides, strict=True)
    )
    torch.testing.assert_close(
        classifier.forward_places(features).mean((2, 3)), classifier(patches)
    )


@pytest.mark.parametrize(("fusion", "sides_share"), [("concatenation", False), ("view-wise", True)])
def test_resnets_place_each_view_in_its_slot_and_zero_the_rest(fusion, sides_share):
    network, view = MultiViewResNet("resnet18", fusion).eval(), torch.randn(1, 1, 64, 64)
    features = network.forward_features(view.expand(1, 3, 64, 64), torch.tensor([[3, 0, 1]]))[0]
    assert features.any(1).tolist() == [True, True, False, True]
    assert torch.allclose(features[0], features[1], atol=1e-5) is sides_share
    assert not torch.allclose(features[0], features[3], atol=1e-5)
