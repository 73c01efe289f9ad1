"""Training the multi-patch DenseNet: the patch classifiers in turn, then the whole-image head."""

from collections.abc import Sequence

from mammoview.networks.multipatch import MultiPatchDenseNet, patch_classifier
from mammoview.scoring.card import MultiPatchArchitecture
from mammoview.training.dataset import Case
from mammoview.training.examples import prepare_examples
from mammoview.training.loop import Stage
from mammoview.training.patches import PATCH_CLASSES, PatchSampler, train_patch_classifier
from mammoview.training.recipe import Recipe
from mammoview.training.whole_image import train_head


def train_multipatch(
    recipe: Recipe, architecture: MultiPatchArchitecture, cases: Sequence[Case], run: Stage
) -> MultiPatchDenseNet:
    settings = recipe.preprocessing
    examples = prepare_examples(cases, settings)
    sizes = architecture.patch_sizes_mm
    # Each size starts from the one before it.
    classifier = patch_classifier(recipe.timm_name, PATCH_CLASSES, bool(recipe.initial_weights))
    network = MultiPatchDenseNet(architecture.backbone, len(sizes), architecture.hidden)
    stage = run
    for size_mm, schedule, backbone in zip(sizes, recipe.patches, network.backbones, strict=True):
        stage = stage.then(f"{size_mm:g} mm patches", size_mm, schedule)
        sampler = PatchSampler(examples, round(1000 * size_mm / (settings.pixel_size_um or 1)))
        train_patch_classifier(classifier, sampler, settings, schedule, stage)
        backbone.load_state_dict(classifier.features.state_dict())
    train_head(network, examples, recipe, stage.then("Whole images", architecture, recipe.whole))
    return network
