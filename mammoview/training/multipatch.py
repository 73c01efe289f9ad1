"""Training the multi-patch DenseNet: the patch classifiers in turn, then the whole-image head."""

from collections.abc import Sequence

from mammoview.networks.multipatch import MultiPatchDenseNet, patch_classifier
from mammoview.scoring.card import MultiPatchArchitecture
from mammoview.training.dataset import Case
from mammoview.training.examples import prepare_examples
from mammoview.training.loop import Stage
from mammoview.training.patches import PatchSampler, train_patch_classifier
from mammoview.training.recipe import Recipe
from mammoview.training.whole_image import cache_features, train_head


def train_multipatch(
    recipe: Recipe, architecture: MultiPatchArchitecture, cases: Sequence[Case], run: Stage
) -> MultiPatchDenseNet:
    settings, sizes = recipe.preprocessing, architecture.patch_sizes_mm
    pixel_size_mm = (settings.pixel_size_um or 0) / 1000
    examples = prepare_examples(cases, settings)
    # Each size starts from the one before it.
    classifier = patch_classifier(recipe.timm_name, bool(recipe.initial_weights))
    network = MultiPatchDenseNet(
        architecture.backbone, len(sizes), architecture.hidden, architecture.pooling
    )
    stage = run
    for size_mm, schedule, branch in zip(sizes, recipe.patches, network.branches, strict=True):
        stage = stage.then(f"{size_mm:g} mm patches", size_mm, schedule)
        sampler = PatchSampler(examples, round(size_mm / pixel_size_mm))
        train_patch_classifier(classifier, sampler, settings, schedule, stage)
        branch.load_state_dict(classifier.state_dict())
    cached = cache_features(network, examples, settings, stage)
    stage = stage.then("Whole images", architecture, recipe.whole)
    train_head(network, examples, cached, pixel_size_mm, recipe.whole, stage)
    return network
