"""Training a multi-view network on one to four views."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from mammoview.arrays import Array, Floats
from mammoview.errors import MammoViewError
from mammoview.exams.geometry import inverse, resize, shifting, transform_points, warp
from mammoview.exams.model import Slot
from mammoview.networks.multiview import MultiViewNetwork
from mammoview.networks.transformer import MultiViewTransformer
from mammoview.scoring.architecture import MultiPatchArchitecture
from mammoview.scoring.preprocessing import standardise
from mammoview.training.cases import Case
from mammoview.training.examples import Example, prepare_examples, random_turn, vary_appearance
from mammoview.training.loop import Stage, fit, malignancy_loss
from mammoview.training.recipe import Recipe
from mammoview.training.view_sampling import ExamSampler, ViewSampler

_OVERSAMPLE = 2
_TOKEN_PX = 16
# One label a breast is too little to learn from, so each patch token also says what it covers.
_TOKEN_CLASS_WEIGHTS = (1.0, 15.0, 15.0)
_NORMAL, _BENIGN, _MALIGNANT, _UNKNOWN = 0, 1, 2, -100


def train_multiview(
    network: MultiViewNetwork, recipe: Recipe, all_cases: Sequence[Case], run: Stage
) -> None:
    architecture = recipe.architecture
    assert not isinstance(architecture, MultiPatchArchitecture)
    stage = run.then(architecture.title, architecture, recipe.settings)
    device = stage.device
    cases = [case for case in all_cases if architecture.takes(case.slot)]
    if not cases:
        raise MammoViewError(f"The training split has no view that {recipe.name} takes.")
    examples = prepare_examples(cases, recipe.preprocessing, _OVERSAMPLE)
    sampler = (ExamSampler if recipe.real_exams else ViewSampler)(examples)
    transformer = (
        network if isinstance(network, MultiViewTransformer) and recipe.box_supervision else None
    )
    token_head = nn.Linear(
        transformer.deit.num_features if transformer else 1, len(_TOKEN_CLASS_WEIGHTS)
    )
    token_weights = torch.tensor(_TOKEN_CLASS_WEIGHTS, device=device.kind)

    def batch_loss(random: np.random.Generator) -> Tensor:
        drawn = sampler.batch(2 * recipe.whole.batch, random)
        varied = [[_vary(view, random) for view in views.values()] for views in drawn]
        pixels = np.array([[view for view, _ in views] for views in varied])
        inputs = device.tensor(standardise(pixels, recipe.preprocessing))
        malignant = [any(view.case.malignant for view in views.values()) for views in drawn]
        if transformer is None:
            slots = np.array([[list(Slot).index(slot) for slot in views] for views in drawn])
            return malignancy_loss(network(inputs, device.tensor(slots)), malignant)
        tokens = transformer.forward_features(inputs)
        covered = device.tensor(np.array([[labels for _, labels in views] for views in varied]))
        token_loss = nn.functional.cross_entropy(
            token_head(tokens[:, :, 1:]).flatten(0, 2), covered.flatten(), token_weights
        )
        return (
            0.5 * malignancy_loss(transformer.forward_head(tokens), malignant)
            + token_loss.nan_to_num()
        )

    fit(nn.ModuleList([network, token_head]).train(), batch_loss, recipe.whole, stage)


def _vary(example: Example, random: np.random.Generator) -> tuple[Floats, Array]:
    """A variation of the view, and what each of its tokens covers."""
    size = len(example.pixels)
    grid = size // _OVERSAMPLE // _TOKEN_PX
    for _ in range(10):
        turn = random_turn(random, degrees=15, zoom=0.2)
        centre = size * random.uniform(0.42, 0.58, 2)
        to_varied = shifting(*centre) @ turn @ shifting(-size / 2, -size / 2)
        lesions = transform_points(to_varied, example.boxes.mean(1))
        if ((lesions > 0) & (lesions < size)).all():
            break
    pixels = resize(warp(example.pixels, to_varied, size, size), *[size // _OVERSAMPLE] * 2)
    steps = (np.arange(grid) + 0.5) * size / grid
    tokens = transform_points(inverse(to_varied), np.stack(np.meshgrid(steps, steps), -1))
    covered = np.full((grid, grid), _NORMAL if example.case.fully_boxed else _UNKNOWN)
    boxed = zip(example.case.lesions, example.boxes, strict=True)
    for lesion, box in sorted(boxed, key=lambda pair: pair[0].malignant is True):
        radii = (box[1] - box[0]) / 2 + 0.45 * size / grid
        inside = (((tokens - box.mean(0)) / radii) ** 2).sum(-1) <= 1
        covered[inside] = {True: _MALIGNANT, False: _BENIGN, None: _UNKNOWN}[lesion.malignant]
    return vary_appearance(pixels, random), covered
