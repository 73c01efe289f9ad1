"""The `train`, `calibrate` and `evaluate` commands."""

import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from mammoview.errors import MammoViewError
from mammoview.export.evaluation import report_json, write_report
from mammoview.files import check_writable
from mammoview.scoring.card import Bundle, Measurement, Source
from mammoview.scoring.models import Models
from mammoview.scoring.wording import describe_measurement
from mammoview.training import evaluation, pairing
from mammoview.training.dataset import Dataset
from mammoview.training.recipe import read_recipe, read_source
from mammoview.training.run import Plan, train_bundle


def train(arguments: Namespace) -> int:
    recipe = read_recipe(arguments.recipe).scaled(arguments.budget)
    if arguments.seed is not None:
        recipe = recipe.model_copy(update={"seed": arguments.seed})
    plan = Plan(
        recipe,
        _dataset(arguments.manifest, arguments.lesions),
        read_source(arguments.source) if arguments.source else _named_after(arguments.manifest),
        arguments.out,
        tuple((_dataset(Path(path)), read_source(source)) for path, source in arguments.patch_data),
        Bundle.open(arguments.start_from) if arguments.start_from else None,
    )
    plans = [plan]
    if arguments.folds:
        plans = list(plan.cross_validated(arguments.folds))
    elif arguments.repeats:
        plans = list(plan.repeated(arguments.repeats))
    unfinished = [each for each in plans if not each.is_done]
    if not unfinished:
        raise MammoViewError(f"{plan.out} is already trained. Choose another folder, or remove it.")
    for card in (train_bundle(each).card for each in unfinished):
        _print(card.id, card.measured)
    return 0


def calibrate(arguments: Namespace) -> int:
    models = Models.open(arguments.transformer, arguments.multipatch)
    _print(evaluation.COMBINED, pairing.calibrate(models, _dataset(arguments.manifest)).measured)
    return 0


def evaluate(arguments: Namespace) -> int:
    groups = [evaluation.open_runs(folder) for folder in arguments.bundles]
    groups = groups or [[bundle] for bundle in Models.open().bundles]
    if arguments.out:
        check_writable(arguments.out / "report.html")
    dataset = _dataset(arguments.manifest, arguments.lesions)
    data = arguments.record or _named_after(arguments.manifest).name
    report = evaluation.evaluate(groups, dataset, arguments.split, data)
    if arguments.json:
        print(report_json(report))
    else:
        for run in (run for system in report.systems for run in system.runs):
            _print(run.id, (each.measured for each in run.classification))
            for rate in run.hit_rates:
                print(
                    f"{run.id}: {rate.of} at a lesion in {rate.share:.0%} of {rate.images} images"
                )
    if arguments.out:
        write_report(report, arguments.out)
    if arguments.record:
        evaluation.record(report, groups)
    return 0


def _named_after(path: Path) -> Source:
    return Source(name=(path if path.is_dir() else path.parent).resolve().name)


def _dataset(path: Path, lesions: Path | None = None) -> Dataset:
    dataset = Dataset.read(path, lesions)
    for patient in dataset.dropped_patients:
        print(
            f"Patient {patient} is in two splits; only the held-out one is used.", file=sys.stderr
        )
    sizes = Counter(split for split, _ in dataset.listed)
    print(
        f"Images listed: {', '.join(f'{n} {split}' for split, n in sizes.items())}.",
        file=sys.stderr,
    )
    return dataset


def _print(name: str, measured: Iterable[Measurement]) -> None:
    for figure in measured:
        print(f"{name}: {describe_measurement(figure)}")
