"""From a recipe and a manifest to a bundle."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from mammoview.errors import MammoViewError
from mammoview.files import check_writable
from mammoview.scoring.card import (
    CARD_NAME,
    Bundle,
    Card,
    Source,
    Training,
    TransformerArchitecture,
)
from mammoview.scoring.device import best_device
from mammoview.scoring.weights import save_weights
from mammoview.training.dataset import Case, Dataset, patients_digest
from mammoview.training.loop import Stage
from mammoview.training.multipatch import train_multipatch
from mammoview.training.predictions import Sample, predict
from mammoview.training.recipe import Recipe
from mammoview.training.transformer import train_transformer


def train_bundle(recipe: Recipe, dataset: Dataset, source: Source, out: Path) -> Bundle:
    """Train, measure on validation patients and write the bundle. The test split is not read."""
    cases = dataset.splits["train"]
    if len({case.malignant for case in cases}) < 2:
        raise MammoViewError("The training split needs both malignant and other images.")
    validation = Sample(dataset.splits["validation"], source.name, "validation")
    if (out / CARD_NAME).exists():
        raise MammoViewError(f"{out} already holds a bundle. Choose another folder, or remove it.")
    check_writable(out / CARD_NAME)
    checkpoints = out / "training.checkpoints"

    # Measure the weights as they are stored, in half precision.
    network = train_network(recipe, cases, checkpoints).half().float().eval().requires_grad_(False)
    predictions = predict(network, recipe.preprocessing, validation.cases)
    typical_peak = float(np.median(predictions.map_peaks[validation.truth("image")]))
    card = Card(
        name=recipe.name,
        architecture=recipe.architecture,
        preprocessing=recipe.preprocessing,
        weights=save_weights(network, out),
        map_full_scale=round(max(typical_peak, 0.01), 2),
        training=Training(
            data=source,
            initial_weights=recipe.timm_name if recipe.initial_weights else "random",
            seed=recipe.seed,
            validation_share=recipe.validation_share,
            patients=len({case.patient_id for case in cases}),
            images=len(cases),
            patients_digest=patients_digest(cases),
            settings=recipe.model_dump(mode="json", include={"patches", "whole"}),
        ),
        measured=validation.measure_network(predictions),
    )
    bundle = Bundle(out, card)
    bundle.write_card()
    shutil.rmtree(checkpoints)
    return bundle


def train_network(recipe: Recipe, cases: Sequence[Case], checkpoints: Path) -> torch.nn.Module:
    data = [
        (
            case.image.fingerprint,
            case.image.label,
            case.image.spacing,
            case.exam_id,
            case.malignant,
            case.lesions,
            case.unboxed_lesion,
        )
        for case in cases
    ]
    run = Stage("", checkpoints, "", best_device()).then(
        recipe.name, data, recipe.seed, recipe.timm_name, recipe.preprocessing
    )
    torch.manual_seed(run.seed)
    if isinstance(recipe.architecture, TransformerArchitecture):
        return train_transformer(
            recipe, recipe.architecture, cases, run.then("", recipe.architecture)
        )
    return train_multipatch(recipe, recipe.architecture, cases, run)
