"""From a recipe and a dataset to bundles."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from mammoview.errors import MammoViewError
from mammoview.files import check_writable
from mammoview.networks.multipatch import MultiPatchDenseNet
from mammoview.networks.multiview import MultiViewNetwork
from mammoview.scoring.card import CARD_NAME, Blueprint, Bundle, Card, Source, Training
from mammoview.scoring.device import best_device
from mammoview.scoring.weights import build_network, load_network, round_for_storage, save_weights
from mammoview.training.cases import Case, image_hashes
from mammoview.training.dataset import Dataset
from mammoview.training.localisation import fit_marking
from mammoview.training.loop import Stage
from mammoview.training.multipatch import train_multipatch
from mammoview.training.multiview import train_multiview
from mammoview.training.predictions import Sample, check_unseen, predict
from mammoview.training.recipe import Recipe


@dataclass(frozen=True)
class Plan:
    """All that decides one bundle."""

    recipe: Recipe
    dataset: Dataset
    source: Source
    out: Path
    patch_data: tuple[tuple[Dataset, Source], ...] = ()
    start_from: Bundle | None = None
    fold: int = 0

    @property
    def origin(self) -> str:
        """The weights that training starts from."""
        recipe = self.recipe
        pretrained = f"{recipe.architecture.backbone}.{recipe.initial_weights or 'random'}"
        return self.start_from.card.id if self.start_from else pretrained

    @property
    def is_done(self) -> bool:
        """Whether `out` holds this plan's bundle. Another bundle there is an error."""
        if not (self.out / CARD_NAME).exists():
            return False
        card, recipe = Bundle.open(self.out).card, self.recipe
        wanted = recipe.architecture, recipe.preprocessing, recipe.settings, recipe.validation_share
        made = card.training
        cases = self.dataset.splits(recipe.validation_share, self.fold)["train"]
        hashes = image_hashes(cases)
        if (
            (card.experiment, made.seed, made.initial_weights) != (wanted, recipe.seed, self.origin)
            or (made.images, made.has_seen(hashes)) != (len(cases), len(hashes))
            or made.patch_data != tuple(source for _, source in self.patch_data)
        ):
            raise MammoViewError(
                f"{self.out} holds another bundle. Choose another folder, or remove it."
            )
        return True

    def repeated(self, times: int) -> Iterator["Plan"]:
        for run in range(times):
            recipe = self.recipe.model_copy(update={"seed": self.recipe.seed + run})
            yield replace(self, recipe=recipe, out=self.out / f"run-{run + 1}")

    def cross_validated(self, folds: int) -> Iterator["Plan"]:
        if self.dataset.lists_validation:
            raise MammoViewError("Cross-validation makes its own validation splits; list none.")
        recipe = self.recipe.model_copy(update={"validation_share": 1 / folds})
        for fold in range(folds):
            yield replace(self, recipe=recipe, out=self.out / f"fold-{fold + 1}", fold=fold)


def train_bundle(plan: Plan) -> Bundle:
    """Train, measure on validation patients and write the bundle. The test split is not scored."""
    recipe, out = plan.recipe, plan.out
    splits = plan.dataset.splits(recipe.validation_share, plan.fold)
    cases, validation = (
        splits["train"],
        Sample(splits["validation"], plan.source.name, "validation"),
    )
    kinds = {lesion.kind for case in cases for lesion in case.lesions if lesion.patch_class}
    held_out = [*validation.cases, *splits["test"]]
    patch_cases = [case.knowing(kinds) for case in _patch_cases(plan, held_out)]
    _check(plan, cases)
    validation.check_has_both_classes()
    seen = image_hashes([*cases, *patch_cases])
    if plan.start_from:
        check_unseen(plan.start_from.card, validation.cases)
        seen = seen.union(plan.start_from.card.training.image_hashes.split())

    checkpoints = out / "training.checkpoints"
    network = _train_network(plan, cases, patch_cases, checkpoints)
    round_for_storage(network.eval().requires_grad_(False))
    predictions = predict(network, recipe, validation.cases)
    peaks = predictions.map_peaks[validation.truth("image") & np.isfinite(predictions.map_peaks)]
    card = Card(
        name=recipe.name,
        architecture=recipe.architecture,
        preprocessing=recipe.preprocessing,
        weights=save_weights(network, out),
        map_full_scale=round(max(float(np.median(peaks)), 0.01), 2) if peaks.size else 1,
        marking=fit_marking(predictions.marks),
        training=Training(
            data=plan.source,
            patch_data=tuple(source for _, source in plan.patch_data),
            initial_weights=plan.origin,
            seed=recipe.seed,
            validation_share=recipe.validation_share,
            validation_fold=plan.fold,
            lesion_kinds=tuple(sorted(kinds)),
            earlier_data=_earlier_data(plan),
            patients=len({case.patient_id for case in cases}),
            images=len(cases),
            image_hashes=" ".join(sorted(seen)),
            settings=recipe.settings,
        ),
        measured=validation.measure_network(predictions),
    )
    bundle = Bundle(out, card)
    bundle.write_card()
    shutil.rmtree(checkpoints)
    return bundle


def _patch_cases(plan: Plan, held_out: Sequence[Case]) -> Iterator[Case]:
    patients = {case.patient_id for case in held_out}
    images = {case.image.fingerprint for case in held_out}
    for dataset, _ in plan.patch_data:
        for case in dataset.splits(plan.recipe.validation_share, plan.fold)["train"]:
            if case.patient_id not in patients and case.image.fingerprint not in images:
                yield case


def _earlier_data(plan: Plan) -> tuple[Source, ...]:
    if plan.start_from is None:
        return ()
    parent = plan.start_from.card.training
    sources = dict.fromkeys([*parent.earlier_data, parent.data, *parent.patch_data])
    return tuple(source for source in sources if source.name != plan.source.name)


def _check(plan: Plan, cases: Sequence[Case]) -> None:
    recipe = plan.recipe
    if len({case.malignant for case in cases}) < 2:
        raise MammoViewError("The training split needs both malignant and other images.")
    if plan.patch_data and not recipe.patches:
        raise MammoViewError(
            f"{recipe.name} has no patch classifiers, so it cannot use patch data."
        )
    if plan.start_from and _body(plan.start_from.card) != _body(recipe):
        raise MammoViewError(
            f"{plan.start_from.card.id} does not have the architecture of {recipe.name}."
        )
    check_writable(plan.out / CARD_NAME)


def _body(blueprint: Blueprint) -> dict[str, object]:
    """Fine-tuning may start a new whole-image head."""
    return blueprint.architecture.model_dump(exclude={"hidden", "pooling"})


def _train_network(
    plan: Plan, cases: Sequence[Case], patch_cases: Sequence[Case], checkpoints: Path
) -> torch.nn.Module:
    recipe, start = plan.recipe, plan.start_from
    # Paths are left out, so that a run resumes after its data has moved.
    data = [
        [replace(case, image=replace(case.image, path=Path())) for case in each]
        for each in (cases, patch_cases)
    ]
    origin = start.card.id if start else recipe.initial_weights
    run = Stage("", checkpoints, "", best_device(), plan.out / "training-log.jsonl")
    run = run.then(recipe.name, data, recipe.seed, origin, recipe.preprocessing)
    torch.manual_seed(run.seed)
    network = build_network(recipe.architecture, "" if start else recipe.initial_weights)
    if start:
        weights = load_network(start).state_dict()
        if start.card.architecture != recipe.architecture:
            weights = {name: each for name, each in weights.items() if not name.startswith("head.")}
        network.load_state_dict(weights, strict=False)
    network.requires_grad_()
    if isinstance(network, MultiViewNetwork):
        train_multiview(network, recipe, cases, run)
    elif isinstance(network, MultiPatchDenseNet):
        train_multipatch(network, recipe, cases, patch_cases, run, start is not None)
    return network
