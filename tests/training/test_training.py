"""Recipes cut to a few steps, from a manifest to a scored exam."""

import json
import shutil

import numpy as np
import pytest
import torch

from mammoview import open_exams, score_exams
from mammoview.errors import MammoViewError
from mammoview.scoring.card import Bundle, Source
from mammoview.scoring.weights import load_network
from mammoview.training.dataset import Dataset
from mammoview.training.pairing import fit_combination
from mammoview.training.recipe import Recipe, read_recipe, shipped
from mammoview.training.run import Plan, train_bundle
from tests.helpers import run
from tests.phantoms import breast, write_picture

STEPS = "steps = 2\nbatch = 2\nlearning_rate = 1e-3\n"


def recipe_file(folder, name):
    patches = f"[preprocessing]\npixel_size_um = 800\n[[patches]]\n{STEPS}" * (name == "multipatch")
    path = folder / f"short-{name}.toml"
    path.write_text(f'extends = "{name}"\ninitial_weights = ""\n{patches}[whole]\n{STEPS}')
    return path


@pytest.mark.parametrize("name", shipped("recipes"))
def test_every_recipe_trains_saves_loads_and_scores(name, manifest, tmp_path):
    settings = read_recipe(name).model_dump() | {"initial_weights": ""}
    for schedule in (settings["whole"], *settings["patches"]):
        schedule.update(steps=1, batch=2)
    if settings["patches"]:
        settings["preprocessing"]["pixel_size_um"] = 800
    bundle = train_bundle(
        Plan(Recipe.model_validate(settings), Dataset.read(manifest), Source(name="x"), tmp_path)
    )
    assert Bundle.open(tmp_path).card == bundle.card
    assert bundle.card.name == name
    (scored,) = score_exams(open_exams(manifest).exams[-1:], **{bundle.card.role: tmp_path})
    assert bundle.card.id in scored.result.bundle_ids
    assert 0 < getattr(scored.result.scores, bundle.card.role) < 1
    shutil.rmtree(tmp_path)


def test_train_evaluate_and_record(manifest, tmp_path, capsys):
    bundles = [tmp_path / "transformer", tmp_path / "multipatch"]
    for folder in bundles:
        words = ("train", recipe_file(tmp_path, folder.name), manifest, "--out", folder)
        assert run(*words) == 0
        assert run(*words) == 1, "an existing bundle must not be replaced"
        assert {path.suffix for path in folder.iterdir()} == {".json", ".jsonl", ".safetensors"}
        card = Bundle.open(folder).card
        assert (card.training.patients, card.training.lesion_kinds) == (4, ("mass",))
        assert {(each.split, each.patients) for each in card.measured} == {("validation", 4)}

    capsys.readouterr()
    words = ("evaluate", manifest, *bundles, "--out", tmp_path / "report")
    assert run(*words, "--split", "test", "--json", "--record", "<b>Phantoms") == 0
    transformer, multipatch, combined = (
        each["runs"][0] for each in json.loads(capsys.readouterr().out)["systems"]
    )
    assert combined["classification"][0]["measured"]["patients"] == 2
    assert [each["of"] for each in transformer["hit_rates"]] == ["attention"]
    assert {(each["kind"], each["lesions"]) for each in multipatch["patches"]} == {("mass", 2)}
    page = (tmp_path / "report" / "report.html").read_text("utf-8")
    assert ('alt="ROC' in page, "<b>" in page, "&lt;b&gt;Phantoms" in page) == (True, False, True)
    recorded = Bundle.open(bundles[1]).card
    assert (recorded.id, recorded.measured[-1].data) == (multipatch["id"], "<b>Phantoms")

    assert run("evaluate", manifest, tmp_path) == 1
    assert "not runs of one recipe" in capsys.readouterr().err
    assert run(*words, "--split", "all") == 1
    assert "was trained on 8 of the 20 images" in capsys.readouterr().err


def test_repeats_differ_only_by_seed_and_fine_tuning_starts_from_a_bundle(manifest, tmp_path):
    def weights(folder):
        return load_network(Bundle.open(tmp_path / folder)).deit.pos_embed

    train = ("train", recipe_file(tmp_path, "transformer"), manifest, "--out")
    assert run(*train, tmp_path / "many", "--repeats", 2) == 0
    assert run(*train, tmp_path / "second", "--seed", 1) == 0
    name, source = Bundle.open(tmp_path / "second").card.training.data.name, tmp_path / "data.toml"
    source.write_text(f"name = '{name}'\nlimits = 'Reworded.'")
    assert run(*train, tmp_path / "tuned", "--from", tmp_path / "second", "--source", source) == 0
    assert Bundle.open(tmp_path / "tuned").card.training.earlier_data == ()
    assert run(*train, tmp_path / "many", "--repeats", 3, "--budget", 2) == 1
    assert run("evaluate", manifest, tmp_path / "many") == 0
    assert torch.equal(weights("many/run-2"), weights("second"))
    distance = {
        name: (weights(name) - weights("second")).abs().mean() for name in ("tuned", "many/run-1")
    }
    assert 0 < distance["tuned"] < distance["many/run-1"] / 5
    assert (
        run(
            "train",
            "chen-small",
            manifest,
            "--out",
            tmp_path / "other",
            "--from",
            tmp_path / "second",
        )
        == 1
    )


def test_cross_validation_holds_out_each_patient_once(tmp_path, capsys):
    rows = ["exam_id,patient_id,path,laterality,view,malignant"]
    for n in range(14):
        rows.append(
            f"{n},{n},{write_picture(tmp_path / f'{n}.png', breast(seed=n)).name},L,CC,{n % 2}"
        )
    (tmp_path / "manifest.csv").write_text("\n".join(rows))
    assert run("evaluate", tmp_path / "manifest.csv") == 1
    assert "Use --split all" in capsys.readouterr().err
    recipe = recipe_file(tmp_path, "transformer")
    assert (
        run("train", recipe, tmp_path / "manifest.csv", "--out", tmp_path / "cv", "--folds", 2) == 0
    )
    capsys.readouterr()
    assert run("evaluate", tmp_path / "manifest.csv", tmp_path / "cv", "--json") == 0
    (system,) = json.loads(capsys.readouterr().out)["systems"]
    assert sum(each["classification"][0]["measured"]["patients"] for each in system["runs"]) == 14


def test_patch_data_reaches_the_patch_classifiers_and_the_card(manifest, tmp_path):
    mask = np.zeros_like(breast())
    mask[150:190, 90:130] = 255
    write_picture(tmp_path / "mask.png", mask)
    write_picture(tmp_path / "image.png", breast(seed=999))
    write_picture(tmp_path / "second.png", breast(seed=998))
    other = tmp_path / "other.csv"
    other.write_text(
        "exam_id,patient_id,path,laterality,view,malignant,mask_path,findings\n"
        "q,q,image.png,L,CC,1,mask.png,mass\n"
        "q,q,second.png,L,MLO,1,mask.png,calcifications\n"
        f"q,q,{manifest.with_name('5CC.png')},R,CC,1,mask.png,mass"
    )
    more = ("--patch-data", other, "cdd-cesm-malignant")
    assert (
        run(
            "train", recipe_file(tmp_path, "multipatch"), manifest, "--out", tmp_path / "out", *more
        )
        == 0
    )
    training = Bundle.open(tmp_path / "out").card.training
    assert (training.patch_data[0].name[:8], len(training.image_hashes.split())) == (
        "CDD-CESM",
        10,
    ), "the validation image must be left out"
    assert training.lesion_kinds == ("mass",)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (("steps", "stpes"), "stpes"),
        (("[whole]", "[whole"), "TOML"),
        (('"transformer"', '"short-transformer.toml"'), "extends itself"),
        (("[whole]", "[preprocessing]\npixel_size_um = 100\n[whole]"), "square_px"),
    ],
)
def test_a_bad_recipe_names_the_cause(manifest, tmp_path, capsys, edit, message):
    recipe = recipe_file(tmp_path, "transformer")
    recipe.write_text(recipe.read_text().replace(*edit))
    assert run("train", recipe, manifest, "--out", tmp_path / "out") == 1
    assert message in capsys.readouterr().err


def test_the_combination_recovers_known_weights_and_never_goes_negative():
    random = np.random.default_rng(0)
    pairs = random.normal(size=(5000, 2))
    truth = random.logistic(size=5000) < pairs @ (0.5, 1.5) - 1
    assert fit_combination(pairs, truth) == pytest.approx((0.5, 1.5, -1), abs=0.12)
    assert fit_combination(pairs * (-1, 1), truth)[0] == 0
    with pytest.raises(MammoViewError, match="chance"):
        fit_combination(-pairs, truth)
