import itertools

import numpy as np
import pytest

from mammoview.scoring.card import Preprocessing
from mammoview.training.dataset import Dataset
from mammoview.training.examples import prepare_examples
from mammoview.training.patch_places import background_centres, lesion_centres, overlap
from mammoview.training.patches import BACKGROUND, PaperPatchSampler, PatchSampler
from mammoview.training.view_sampling import ExamSampler, ViewSampler
from tests.helpers import centre_of


@pytest.fixture(scope="module")
def examples(manifest):
    return prepare_examples(
        Dataset.read(manifest).splits(0.2)["train"], Preprocessing(pixel_size_um=250)
    )


@pytest.fixture
def with_mass(examples):
    return [example for example in examples if example.case.malignant]


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_boxes_follow_the_lesion_through_preprocessing(with_mass):
    assert {example.case.image.laterality for example in with_mass} == {"L", "R"}
    for example in with_mass:
        assert example.boxes[0].mean(0) == pytest.approx(centre_of(example.pixels), abs=3)


@pytest.mark.parametrize("sampler_type", [PatchSampler, PaperPatchSampler])
def test_lesion_patches_hold_the_lesion_and_background_patches_do_not(
    with_mass, random, sampler_type
):
    sampler = sampler_type(with_mass, 102)
    for _ in range(50):
        example, centre = sampler.place(BACKGROUND, random)
        assert np.abs(centre - example.boxes[0].mean(0)).max() > 51 + 18
    drawn = [sampler.draw(random) for _ in range(60)]
    assert {label for _, label in drawn} == {BACKGROUND, 2}
    peaks = [np.mean([patch.max() for patch, label in drawn if label == kind]) for kind in (0, 2)]
    assert peaks[1] > 1.3 * peaks[0]


def test_the_papers_places(with_mass, random):
    assert overlap(np.zeros(2), np.array([50, 0]), 100) == pytest.approx(1 / 3)
    assert len(background_centres(with_mass[0], 102, random)) == 10
    medium = lesion_centres(np.array([(0, 0), (95, 95)]), 100, random)
    assert medium[0].tolist() == [47.5, 47.5]
    assert len(medium) > 5
    assert max(overlap(*pair, 100) for pair in itertools.combinations(medium, 2)) < 0.5
    large = lesion_centres(np.array([(0, 0), (280, 150)]), 100, random)
    grid = [[x, y] for x in (40, 140, 240) for y in (25, 125)]
    assert (len(large), np.array(large[1:7]).tolist()) == (10, grid)


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_views_keep_their_kind_and_cancer_stays_on_one_side(examples, random, count):
    sampler = ViewSampler(examples)
    sides = set()
    for drawn in (sampler.draw(count, random) for _ in range(40)):
        assert [slot[1:] for slot in drawn] == [each.case.image.view for each in drawn.values()]
        assert len(drawn) == count
        sides.add(frozenset(slot.side for slot, each in drawn.items() if each.case.malignant))
    assert sides == {frozenset(), frozenset("L"), frozenset("R")}


def test_real_exams_are_never_mixed(examples, random):
    batches = [ExamSampler(examples[1:]).batch(8, random) for _ in range(20)]
    assert {sum(map(len, batch)) for batch in batches} == {8}
    for exam in itertools.chain(*batches):
        assert len({each.case.exam_id for each in exam.values()}) == 1
        assert list(exam) == [each.case.slot for each in exam.values()]
