"""Train every system of both papers on a short budget, and print its validation figures.

python -m benchmarks.papers MANIFEST OUT [RECIPE ...]     resumes where it was stopped
"""

import sys
from pathlib import Path

from mammoview.scoring.card import CARD_NAME, Bundle, Source
from mammoview.training.dataset import Dataset
from mammoview.training.recipe import Recipe, read_recipe, shipped
from mammoview.training.run import Plan, train_bundle

COARSER = 4


def shortened(recipe: Recipe) -> Recipe:
    """The paper's architecture with settings that learn something in minutes."""
    settings = recipe.model_dump() | {"box_supervision": True, "real_exams": False}
    if recipe.patches:
        settings["preprocessing"]["pixel_size_um"] *= COARSER
        settings["architecture"]["pooling"] = "max"
        patches = {"steps": 200, "batch": 16, "learning_rate": 3e-4}
        settings["patches"] = [patches | {"sampling": "paper", "from_previous": False}]
        settings["whole"] = {"steps": 200, "batch": 8, "learning_rate": 3e-4}
    else:
        rate = 5e-4 if recipe.architecture.network == "resnet" else 1e-4
        settings["whole"] = {"steps": 150, "batch": 8, "learning_rate": rate}
    return Recipe.model_validate(settings)


def main(manifest: Path, out: Path, names: list[str]) -> None:
    dataset, source = Dataset.read(manifest), Source(name=manifest.resolve().parent.name)
    for name in names or [
        each for each in shipped("recipes") if each.startswith(("chen", "quintana"))
    ]:
        plan = Plan(shortened(read_recipe(name)), dataset, source, out / name)
        bundle = Bundle.open(plan.out) if (plan.out / CARD_NAME).exists() else train_bundle(plan)
        first = bundle.card.measured[0]
        print(
            f"{name}: {first.auc:.2f} ({first.low:.2f}-{first.high:.2f}) per {first.unit}",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
