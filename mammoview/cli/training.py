"""The `train`, `calibrate` and `evaluate` commands."""

import json
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path

from mammoview.scoring.card import Measurement, Models, Source
from mammoview.scoring.wording import describe_measurement
from mammoview.training import pairing
from mammoview.training.dataset import Dataset, read_dataset
from mammoview.training.recipe import read_recipe, read_source
from mammoview.training.run import train_bundle


def train(arguments: Namespace) -> int:
    recipe, manifest = read_recipe(arguments.recipe), arguments.manifest.resolve()
    source = (
        read_source(arguments.source) if arguments.source else Source(name=manifest.parent.name)
    )
    beside = manifest.with_name("lesions.csv")
    lesions = arguments.lesions or (beside if beside.exists() else None)
    dataset = _dataset(manifest, lesions, recipe.validation_share)
    card = train_bundle(recipe, dataset, source, arguments.out).card
    _print({card.id: card.measured})
    return 0


def calibrate(arguments: Namespace) -> int:
    models, dataset = _models_and_dataset(arguments)
    _print({"combined": pairing.calibrate(models, dataset).measured})
    return 0


def evaluate(arguments: Namespace) -> int:
    models, dataset = _models_and_dataset(arguments)
    data = arguments.record or arguments.manifest.name
    predictions = pairing.PairPredictions.of(models, dataset, arguments.split, data)
    measured = predictions.measure(models.combination)
    if arguments.json:
        figures = {name: [each.model_dump() for each in found] for name, found in measured.items()}
        print(json.dumps(figures, indent=2))
    else:
        _print(measured)
    if arguments.record:
        pairing.record(models, measured)
    return 0


def _models_and_dataset(arguments: Namespace) -> tuple[Models, Dataset]:
    models = Models.open(arguments.transformer, arguments.multipatch)
    share = models.multipatch.card.training.validation_share
    return models, _dataset(arguments.manifest.resolve(), None, share)


def _dataset(manifest: Path, lesions: Path | None, validation_share: float) -> Dataset:
    dataset = read_dataset(manifest, lesions, validation_share)
    for patient in dataset.dropped_patients:
        print(
            f"Patient {patient} is in two splits; only the held-out one is used.", file=sys.stderr
        )
    sizes = ", ".join(f"{len(cases)} {split}" for split, cases in dataset.splits.items())
    print(f"Images: {sizes}.", file=sys.stderr)
    return dataset


def _print(measured: Mapping[str, Sequence[Measurement]]) -> None:
    for name, figures in measured.items():
        for figure in figures:
            print(f"{name}: {describe_measurement(figure)}")
