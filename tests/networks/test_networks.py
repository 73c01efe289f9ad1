import pytest
import timm
import torch

from mammoview.networks.multipatch import MultiPatchDenseNet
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
    network = MultiPatchDenseNet("densenet121", branches=3, hidden=16, pooling="max").eval()
    features = network.forward_features(torch.randn(1, 1, 96, 64))
    assert [each.shape for each in features] == [(1, 1024, 3, 2)] * 3
    for branch in range(3):
        changed = [each + (n == branch) for n, each in enumerate(features)]
        assert network.forward_head(changed) != network.forward_head(features)
