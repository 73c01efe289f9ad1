"""Training a multi-view network on one to four views."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from mammoview.errors import MammoViewError
from mammoview.exams.model import Slot
from mammoview.networks.multiview import MultiViewNetwork
from mammoview.networks.transformer import MultiViewTransformer
from mammoview.scoring.architecture import MultiPatchArchitecture
from mammoview.scoring.preprocessing import standardise
from mammoview.training.cases import Case
from mammoview.training.examples import Example, prepare_examples
from mammoview.training.loop import Stage, fit, malignancy_loss
from mammoview.training.recipe import Recipe
from mammoview.training.tokens import OVERSAMPLE, View, keep_window, vary_view
from mammoview.training.view_sampling import ExamSampler, ViewSampler

Views = dict[Slot, Example]
_WINDOW_TOKENS, _WHOLE_VIEW_TOKENS = 0.3, 0.9
_HIDDEN_LESIONS_SHARE = 0.2
# One label a breast is too little to learn from, so each patch token also says what it covers.
_TOKEN_CLASS_WEIGHTS = (1.0, 15.0, 15.0)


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
    examples = prepare_examples(cases, recipe.preprocessing, OVERSAMPLE)
    sampler = (ExamSampler if recipe.real_exams else ViewSampler)(examples)
    transformer = (
        network if isinstance(network, MultiViewTransformer) and recipe.box_supervision else None
    )
    token_head = nn.Linear(
        transformer.deit.num_features if transformer else 1, len(_TOKEN_CLASS_WEIGHTS)
    )
    token_weights = torch.tensor(_TOKEN_CLASS_WEIGHTS, device=device.kind)

    def draw_views(random: np.random.Generator, drawn: Sequence[Views]) -> list[list[View]]:
        varied = [[vary_view(view, random) for view in views.values()] for views in drawn]
        can_cut = all(view.can_be_cut for views in varied for view in views)
        if not (transformer and recipe.window_share and can_cut):
            return varied
        share = _WINDOW_TOKENS if random.random() < recipe.window_share else _WHOLE_VIEW_TOKENS
        hidden = random.random(len(varied)) < _HIDDEN_LESIONS_SHARE
        return [
            [keep_window(view, share, hide, random) for view in views]
            for views, hide in zip(varied, hidden, strict=True)
        ]

    def batch_loss(random: np.random.Generator) -> Tensor:
        drawn = sampler.batch(2 * recipe.whole.batch, random)
        varied = draw_views(random, drawn)
        pixels = np.array([[view.pixels for view in views] for views in varied])
        inputs = device.tensor(standardise(pixels, recipe.preprocessing))
        malignant = [any(view.malignant for view in views) for views in varied]
        if transformer is None:
            slots = np.array([[list(Slot).index(slot) for slot in views] for views in drawn])
            return malignancy_loss(network(inputs, device.tensor(slots)), malignant)
        kept = device.tensor(np.array([[view.kept for view in views] for views in varied]))
        covered = device.tensor(np.array([[view.covered for view in views] for views in varied]))
        tokens = transformer.forward_global(transformer.forward_local(inputs, kept=kept))
        token_loss = nn.functional.cross_entropy(
            token_head(tokens[:, :, 1:]).flatten(0, 2), covered.flatten(), token_weights
        )
        return (
            0.5 * malignancy_loss(transformer.forward_head(tokens), malignant)
            + token_loss.nan_to_num()
        )

    fit(nn.ModuleList([network, token_head]).train(), batch_loss, recipe.whole, stage)
