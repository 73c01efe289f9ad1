"""What regions and the lesion-pooling head are taught and say."""

import numpy as np
import pytest
import torch

from mammoview.networks.multipatch import MultiPatchDenseNet
from mammoview.networks.patch_classifiers import BACKGROUND, CELL_PX, PatchClassifier
from mammoview.scoring.card import Preprocessing
from mammoview.training.dataset import Dataset
from mammoview.training.examples import prepare_examples, random_turn
from mammoview.training.regions import cut_region, region_loss
from tests.helpers import centre_of


@pytest.fixture(scope="module")
def cancer(manifest):
    return next(case for case in Dataset.read(manifest).splits(0.2)["train"] if case.malignant)


@pytest.mark.parametrize("seed", range(5))
def test_a_region_s_labels_lie_on_its_lesion(cancer, seed):
    (example,) = prepare_examples([cancer], Preprocessing(pixel_size_um=250))
    random = np.random.default_rng(seed)
    centre = example.boxes[0].mean(0) + random.uniform(-40, 40, 2)
    region = cut_region(example, centre, random_turn(random, degrees=90, zoom=0.2), 192, 0.25)
    places = (np.indices((6, 6))[::-1].reshape(2, -1).T + 0.5) * CELL_PX
    distance = np.linalg.norm(places - centre_of(region.pixels), axis=1)
    assert distance[region.weights.argmax()] < CELL_PX
    assert set(region.classes[region.weights > 0]) == {cancer.lesions[0].patch_class}
    assert region.weights.sum() == pytest.approx(1)
    assert distance[region.normal].min() > CELL_PX

    losses = torch.ones(1, 36)
    losses[0, region.normal.argmax()] = 5
    losses.requires_grad_()
    region_loss(losses, [region]).backward()
    hardest, typical = losses.grad[0, region.normal][0], losses.grad[0, region.normal].median()
    assert hardest > 5 * typical


@torch.no_grad()
def test_a_new_head_gives_the_classifiers_verdict_on_the_lesion_and_none_without_one():
    torch.manual_seed(0)
    network = MultiPatchDenseNet([PatchClassifier("densenet121")], [1], 8, "lesions").eval()
    network.start_head_from_votes()
    features = [3 * torch.rand(1, 1024, 9, 9)]
    places = torch.zeros(1, 5, 9, 9)
    places[:, BACKGROUND] = 30
    assert network.head(features, places) < -10
    places[0, BACKGROUND, 3, 5] = -30
    votes = network.forward_places(features)[0, :, 3, 5]
    expected = votes[2] - votes[1] + votes[4] - votes[3]
    assert network.head(features, places).item() == pytest.approx(expected.item(), abs=1e-3)
