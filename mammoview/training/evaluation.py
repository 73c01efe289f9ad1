"""Evaluating bundles on held-out patients, and comparing them."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mammoview.arrays import Doubles
from mammoview.errors import MammoViewError
from mammoview.networks.multipatch import MultiPatchDenseNet
from mammoview.scoring.card import CARD_NAME, Bundle, Measurement
from mammoview.scoring.models import ROLES, Models
from mammoview.scoring.weights import load_network
from mammoview.stats.comparisons import Comparison, delong, welch
from mammoview.training.cases import Unit
from mammoview.training.dataset import Dataset
from mammoview.training.figures import Classification, HitRate, Marking, hit_rates, marking
from mammoview.training.pairing import PairPredictions
from mammoview.training.patch_auc import PatchAuc, patch_aucs
from mammoview.training.predictions import Choice, Predictions, Sample, held_out_sample, predict

COMBINED = "combined"


@dataclass(frozen=True)
class Run:
    """The figures of one bundle, or of a pair's combined score."""

    id: str
    classification: list[Classification]
    """The network's own unit first. Empty where all cases have the same truth."""
    hit_rates: list[HitRate] = field(default_factory=list)
    marking: Marking | None = None
    patches: list[PatchAuc] = field(default_factory=list)


@dataclass(frozen=True)
class System:
    """One bundle, or the repeats or folds of one recipe."""

    name: str
    runs: list[Run]

    def aucs(self, unit: Unit) -> Doubles:
        measured = (each.measured for run in self.runs for each in run.classification)
        return np.array([each.auc for each in measured if each.unit == unit])


@dataclass(frozen=True)
class Test:
    name: str
    first: str
    second: str
    result: Comparison


@dataclass(frozen=True)
class Report:
    data: str
    split: str
    systems: list[System]
    tests: list[Test]


@dataclass(frozen=True, eq=False)
class _Scored:
    sample: Sample
    predictions: Predictions


def open_runs(folder: Path) -> list[Bundle]:
    """A bundle, or those that repeated or cross-validated training left in a folder."""
    inner = [] if (folder / CARD_NAME).exists() else sorted(folder.glob(f"*/{CARD_NAME}"))
    runs = [Bundle.open(each) for each in [card.parent for card in inner] or [folder]]
    if any(run.card.experiment != runs[0].card.experiment for run in runs):
        raise MammoViewError(
            f"The bundles in {folder} are not runs of one recipe. Name each of them."
        )
    return runs


def as_pair(groups: Sequence[Sequence[Bundle]]) -> Models | None:
    """The bundles as a pair, if they are exactly one of each role."""
    bundles = [bundle for group in groups for bundle in group]
    by_role = {bundle.card.role: bundle for bundle in bundles}
    return (
        Models(*(by_role[role] for role in ROLES))
        if len(bundles) == len(by_role) == len(ROLES)
        else None
    )


def evaluate(
    groups: Sequence[Sequence[Bundle]], dataset: Dataset, split: Choice, data: str
) -> Report:
    samples = {
        each.card.id: held_out_sample(each.card, dataset, split, data)
        for group in groups
        for each in group
    }
    systems, scored = [], {}
    for group in groups:
        runs = []
        for bundle in group:
            card, network = bundle.card, load_network(bundle)
            sample = samples[card.id]
            predictions = predict(network, card, sample.cases)
            scored[card.id] = _Scored(sample, predictions)
            patches = (
                list(patch_aucs(network, card, sample.cases))
                if isinstance(network, MultiPatchDenseNet)
                else []
            )
            runs.append(
                Run(
                    card.id,
                    _classify(sample, predictions),
                    hit_rates(sample, predictions, card.marking),
                    marking(sample, predictions, card.marking),
                    patches,
                )
            )
        card = group[0].card
        systems.append(System(card.id if len(group) == 1 else group[0].folder.parent.name, runs))
    if pair := as_pair(groups):
        views, patch = (scored[each] for each in pair.ids)
        if views.sample.images == patch.sample.images:
            both = PairPredictions(patch.sample, views.predictions, patch.predictions)
            combined = Predictions(
                np.empty(0),
                {
                    "breast": both.breast_logits(pair.combination),
                    "exam": both.exam_logits(pair.combination),
                },
            )
            scored[COMBINED] = _Scored(patch.sample, combined)
            systems.append(System(COMBINED, [Run(COMBINED, _classify(patch.sample, combined))]))
    return Report(data, split, systems, list(_compare(systems, scored)))


def record(report: Report, groups: Sequence[Sequence[Bundle]]) -> None:
    """Write the AUCs into the cards, in place of earlier ones on the same data and split."""
    found = {
        run.id: [each.measured for each in run.classification]
        for system in report.systems
        for run in system.runs
    }
    pair = as_pair(groups)
    for bundle in itertools.chain(*groups):
        card = bundle.card
        combination = card.combination
        if combination and pair and combination == pair.combination:
            measured = _merged(combination.measured, found.get(COMBINED, []))
            combination = combination.model_copy(update={"measured": measured})
        changed = card.changed(
            measured=_merged(card.measured, found[card.id]), combination=combination
        )
        Bundle(bundle.folder, changed).write_card()


def _merged(old: Sequence[Measurement], new: Sequence[Measurement]) -> tuple[Measurement, ...]:
    return tuple({(each.data, each.split, each.unit): each for each in (*old, *new)}.values())


def _classify(sample: Sample, predictions: Predictions) -> list[Classification]:
    return [
        Classification.of(sample, unit, logits)
        for unit, logits in predictions.logits.items()
        if len(set(sample.scored(unit, logits)[0])) == 2
    ]


def _compare(systems: Sequence[System], scored: dict[str, _Scored]) -> Iterator[Test]:
    """Every pair of systems in the order given, per breast."""
    measured = (system for system in systems if system.aucs("breast").size)
    for first, second in itertools.combinations(measured, 2):
        if result := welch(first.aucs("breast"), second.aucs("breast")):
            yield Test("Welch, one-sided, across trainings", first.name, second.name, result)
        one, other = (scored[system.runs[0].id] for system in (first, second))
        if len(first.runs) == len(second.runs) == 1 and one.sample.images == other.sample.images:
            logits = np.array([each.predictions.logits["breast"] for each in (one, other)])
            both = np.isfinite(logits).all(0)
            if result := delong(one.sample.truth("breast")[both], *logits[:, both]):
                yield Test("DeLong, two-sided, across breasts", first.name, second.name, result)
