"""The fast path against plain float32 PyTorch, on real exams with the shipped weights."""

import numpy as np
import pytest
import torch

from benchmarks.baselines import plain_gradcam
from benchmarks.bfloat16 import HALF, bfloat16_anywhere
from mammoview.scoring.attention import rollout
from mammoview.scoring.device import PLAIN_CPU
from mammoview.scoring.inference import run_multipatch, run_multiview
from mammoview.scoring.preprocessing import crop_to_breast, prepare, standardise
from mammoview.scoring.weights import load_network


def inputs(loaded, bundle):
    settings = bundle.card.preprocessing
    crops = map(crop_to_breast, loaded.images.values())
    return [standardise(prepare(crop, settings).pixels, settings) for crop in crops]


def sigmoid(logits):
    return torch.tensor(logits).sigmoid().numpy()


def assert_close_scores(fast, plain):
    errors = np.abs(sigmoid(fast) - sigmoid(plain))
    assert errors.mean() <= 0.01
    assert errors.max() <= 0.03


def test_multipatch_scores_and_maps(models, demo_exams):
    plain, fast = load_network(models.multipatch), load_network(models.multipatch)
    HALF.place(fast)
    fast_logits, plain_logits = [], []
    for pixels in inputs(demo_exams[1], models.multipatch):
        with bfloat16_anywhere():
            evidence = run_multipatch(fast, pixels, HALF).evidence
        plain_logit, expected = plain_gradcam(plain, pixels)
        fast_logits.append(evidence.logit)
        plain_logits.append(plain_logit)
        assert np.corrcoef(evidence.combined.ravel(), expected.ravel())[0, 1] >= 0.99
        assert evidence.combined.max() == pytest.approx(
            expected.max() * expected.size,
            rel=0.1,
            abs=0.01 * models.multipatch.card.map_full_scale,
        )
    assert_close_scores(fast_logits, plain_logits)


def test_transformer_scores_and_maps(models, demo_exams):
    network, fast, plain = load_network(models.transformer), [], []
    for loaded in demo_exams:
        views, breasts = inputs(loaded, models.transformer), [[0, 2], [1, 3]]
        with bfloat16_anywhere():
            output = run_multiview(network, views, list(loaded.images), breasts, HALF)
        fast += [output.logit, *output.group_logits]
        stacked = torch.from_numpy(np.stack(views))[None]
        plain += [network(stacked[:, group]).item() for group in ([0, 1, 2, 3], *breasts)]
        expected = run_multiview(network, views, list(loaded.images), [], PLAIN_CPU).attention
        assert np.corrcoef(output.attention.ravel(), expected.ravel())[0, 1] >= 0.99
    assert_close_scores(fast, plain)


def test_rollout_equals_the_product_of_full_matrices():
    torch.manual_seed(0)
    local = [(3 * torch.randn(3, 5, 5)).softmax(-1) for _ in range(2)]
    joint = [(3 * torch.randn(1, 15, 15)).softmax(-1) for _ in range(3)]
    product = torch.eye(15)
    for attention in local + joint:
        product = (torch.block_diag(*attention) + torch.eye(15)) / 2 @ product
    expected = product[::5].mean(0).reshape(3, 5)[:, 1:].reshape(3, 2, 2)
    assert rollout(local, joint, 3) == pytest.approx((expected / expected.mean()).numpy(), rel=1e-4)
