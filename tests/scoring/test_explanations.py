from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.special import expit

from mammoview.exams.geometry import scaling, transform_points
from mammoview.exams.model import Slot
from mammoview.scoring.attention import between_views
from mammoview.scoring.card import Bundle, MarkingRule
from mammoview.scoring.findings import find_candidates, mark
from mammoview.scoring.preprocessing import Prepared
from mammoview.scoring.result import Links
from mammoview.scoring.scorer import Scorer
from mammoview.scoring.weights import build_network, save_weights


def with_random_weights(bundle, folder, architecture=None):
    torch.manual_seed(0)
    architecture = architecture or bundle.card.architecture
    weights = save_weights(build_network(architecture), folder)
    return Bundle(folder, bundle.card.changed(weights=weights, architecture=architecture))


def test_maps_change_when_the_weights_are_randomised(models, scorer, demo_exams, tmp_path):
    bundles = (with_random_weights(each, tmp_path / each.card.role) for each in models.bundles)
    images = {slot: demo_exams[1].images[slot] for slot in (Slot.LCC, Slot.RCC)}
    trained, random = scorer.run(images).maps, Scorer(type(models)(*bundles)).run(images).maps
    assert len(trained) == 2 * 5
    for key, heatmap in trained.items():
        if heatmap.values.any() and random[key].values.any():
            assert np.corrcoef(heatmap.values.ravel(), random[key].values.ravel())[0, 1] < 0.6
        else:
            assert heatmap.values.any() != random[key].values.any()


def test_a_view_that_the_transformer_does_not_take(models, demo_exams, tmp_path):
    only_cc = models.transformer.card.architecture.model_copy(update={"only_view": "CC"})
    scorer = Scorer(
        replace(models, transformer=with_random_weights(models.transformer, tmp_path, only_cc))
    )
    scores = scorer.scores(scorer.run({Slot.LMLO: demo_exams[0].images[Slot.LMLO]}))
    assert (scores.transformer, scores.left) == (None, scores.multipatch)


def test_findings_are_separate_outlined_peaks_on_the_breast():
    logits = np.full((5, 12, 10), -6, np.float32)
    logits[0] = 0
    logits[2, 2, 3], logits[1, 8, 5], logits[2, 5, 9] = 4, 1, 9
    pixels = np.ones((12 * 32, 10 * 32), np.float32)
    pixels[:, 8 * 32 :] = 0
    strong, weak = find_candidates(logits, Prepared(pixels, scaling(2, 3)))
    (marked,) = mark([strong, weak], Slot.RCC, MarkingRule(least_strength=2, slope=1, intercept=-2))
    assert (marked.peak, marked.score) == (
        tuple(strong.peak),
        pytest.approx(expit(strong.strength - 2), abs=1e-4),
    )
    for finding, cell in ((strong, (3.5, 2.5)), (weak, (5.5, 8.5))):
        centre = np.multiply(cell, (64, 96))
        assert finding.peak == pytest.approx(centre, abs=13)
        assert (np.min(finding.outline, 0) < centre).all()
        assert (np.max(finding.outline, 0) > centre).all()


def test_links_lead_from_the_pointed_patch_to_the_attended_one():
    attention = torch.full((1, 15, 15), 0.01)
    attention[0, 5 + 2, 10 + 3] = 1  # from view 1, row 0, column 1 to view 2, row 1, column 0
    grids = {Slot.RCC: np.eye(3), Slot.LCC: scaling(100, 100), Slot.LMLO: scaling(50, 50)}
    links = Links(between_views([attention], 3), grids)
    maps = links.maps_from(Slot.LCC, np.array([150, 20]))
    assert [slot for slot, _ in maps] == ["RCC", "LMLO"]
    heatmap = maps["LMLO", "links"]
    assert heatmap.values[1, 0] == pytest.approx(8 / 1.07)
    assert transform_points(heatmap.to_file, np.array([0.5, 1.5])).tolist() == [25, 75]
    assert links.maps_from(Slot.LCC, np.array([20, 20]))["RCC", "links"].values == pytest.approx(1)
    assert links.maps_from(Slot.LCC, np.array([-5, 20])) == {}
