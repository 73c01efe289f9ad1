"""Both shipped recipes, cut to a few steps, from a manifest to a scored exam."""

import json
import re

import numpy as np
import pytest

from mammoview.cli.main import main
from mammoview.errors import MammoViewError
from mammoview.locations import RESOURCES
from mammoview.scoring.card import Bundle, Models, Preprocessing
from mammoview.training.dataset import read_dataset
from mammoview.training.examples import prepare_examples
from mammoview.training.pairing import fit_combination
from mammoview.training.patches import BACKGROUND, PatchSampler
from tests.helpers import centre_of, read_csv
from tests.phantoms import COLUMNS, MASS, breast, write_picture


def run(*words):
    return main([str(word) for word in words])


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    """Malignant breasts have a mass. Right breasts are stored as they hang."""
    folder = tmp_path_factory.mktemp("data")
    images = [
        "exam_id,patient_id,path,laterality,view,row_spacing_mm,column_spacing_mm,malignant,split"
    ]
    lesions = ["path,x,y,width,height,kind,pathology"]
    for n, split in enumerate(["train"] * 4 + ["validation"] * 4 + ["test"] * 2):
        side, malignant = "LLRR"[n % 4], n % 2
        write_picture(folder / f"{n}.png", breast(side, n, mass=malignant))
        images.append(f"{n},{n},{n}.png,{side},CC,0.3,0.3,{malignant},{split}")
        x = MASS[0] + 0.5 if side == "L" else COLUMNS - MASS[0] - 0.5
        lesions += [f"{n}.png,{x - 15},{MASS[1] - 14.5},30,30,mass,malignant"] * malignant
    (folder / "lesions.csv").write_text("\n".join(lesions))
    (folder / "manifest.csv").write_text("\n".join(images))
    return folder / "manifest.csv"


def shortened(name, folder):
    text = (RESOURCES / "recipes" / f"{name}.toml").read_text()
    for key, value in {
        "steps": 2,
        "batch": 2,
        "initial_weights": '""',
        "pixel_size_um": 400,
    }.items():
        text = re.sub(rf"(?m)^{key} = .*", f"{key} = {value}", text)
    (folder / f"{name}.toml").write_text(text)
    return folder / f"{name}.toml"


def test_train_evaluate_and_score(manifest, tmp_path, capsys):
    bundles = []
    for name in ("transformer", "multipatch"):
        words = ("train", shortened(name, tmp_path), manifest, "--out", tmp_path / name)
        assert run(*words) == 0
        assert run(*words) == 1, "an existing bundle must not be replaced"
        assert {path.suffix for path in (tmp_path / name).iterdir()} == {".json", ".safetensors"}
        card = Bundle.open(tmp_path / name).card
        assert (card.training.patients, card.measured[0].patients) == (4, 4)
        assert {each.split for each in card.measured} == {"validation"}
        bundles += [f"--{name}", tmp_path / name]

    capsys.readouterr()
    ids = Models.open(*bundles[1::2]).ids
    assert (
        run("evaluate", manifest, *bundles, "--split", "test", "--json", "--record", "Phantoms")
        == 0
    )
    assert json.loads(capsys.readouterr().out)["combined"][0]["patients"] == 2
    models = Models.open(*bundles[1::2])
    assert (models.ids, models.transformer.card.measured[-1].data) == (ids, "Phantoms")
    assert (
        run("score", manifest.parent / "1.png", manifest, "--out", tmp_path / "out.csv", *bundles)
        == 0
    )
    assert {row["multipatch_bundle"] for row in read_csv(tmp_path / "out.csv")} == {ids[1]}


def test_validation_is_refused_for_bundles_trained_on_other_patients(manifest, capsys):
    assert run("evaluate", manifest) == 1
    assert "not both trained on this manifest" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (("steps", "stpes"), "stpes"),
        (("[whole]", "[whole"), "TOML"),
        (("square_px = 224", ""), "square_px"),
    ],
)
def test_a_bad_recipe_names_the_cause(manifest, tmp_path, capsys, edit, message):
    recipe = shortened("transformer", tmp_path)
    recipe.write_text(recipe.read_text().replace(*edit))
    assert run("train", recipe, manifest, "--out", tmp_path / "out") == 1
    assert message in capsys.readouterr().err


def test_boxes_and_patches_follow_the_lesion_through_preprocessing(manifest):
    cases = read_dataset(manifest, manifest.with_name("lesions.csv"), 0.2).splits["train"]
    examples = prepare_examples(cases, Preprocessing(pixel_size_um=250))
    for example in examples[1::2]:
        assert example.boxes[0].mean(0) == pytest.approx(centre_of(example.pixels), abs=3)
    sampler, random = PatchSampler(examples[1::2], 102), np.random.default_rng(0)
    for _ in range(50):
        example, centre = sampler.background_place(random)
        assert np.abs(centre - example.boxes[0].mean(0)).max() > 51 + 18
    drawn = [sampler.draw(random) for _ in range(60)]
    assert {label for _, label in drawn} == {BACKGROUND, 2}
    peaks = {
        kind: np.mean([patch.max() for patch, label in drawn if label == kind]) for kind in (0, 2)
    }
    assert peaks[2] > 1.3 * peaks[BACKGROUND]


def test_the_combination_recovers_known_weights_and_never_goes_negative():
    random = np.random.default_rng(0)
    pairs = random.normal(size=(5000, 2))
    truth = random.logistic(size=5000) < pairs @ (0.5, 1.5) - 1
    assert fit_combination(pairs, truth) == pytest.approx((0.5, 1.5, -1), abs=0.12)
    assert fit_combination(pairs * (-1, 1), truth)[0] == 0
    with pytest.raises(MammoViewError, match="chance"):
        fit_combination(-pairs, truth)
