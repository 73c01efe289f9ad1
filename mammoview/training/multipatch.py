"""Training a patch-based network: the patch classifiers in turn, then the whole-image head."""

from collections.abc import Iterator, Sequence

from mammoview.networks.multipatch import MultiPatchDenseNet
from mammoview.scoring.architecture import MultiPatchArchitecture
from mammoview.scoring.card import Blueprint, Preprocessing
from mammoview.training.cases import Case
from mammoview.training.examples import prepare_examples
from mammoview.training.loop import Stage
from mammoview.training.patches import train_patch_classifier
from mammoview.training.recipe import Recipe
from mammoview.training.whole_image import train_head

_SMALLEST_PATCH_PX = 32


def branch_inputs(blueprint: Blueprint) -> Iterator[tuple[Preprocessing, int]]:
    """For each patch classifier, how its images are prepared and its patches' size in pixels."""
    architecture, settings = blueprint.architecture, blueprint.preprocessing
    assert isinstance(architecture, MultiPatchArchitecture)
    for size_mm, by in zip(
        architecture.patch_sizes_mm, architecture.branch_coarsening, strict=True
    ):
        pixel_um = by * 1000 * settings.pixel_size_mm
        size_px = max(round(1000 * size_mm / pixel_um), _SMALLEST_PATCH_PX)
        yield settings.model_copy(update={"pixel_size_um": pixel_um}), size_px


def train_multipatch(
    network: MultiPatchDenseNet,
    recipe: Recipe,
    cases: Sequence[Case],
    patch_cases: Sequence[Case],
    run: Stage,
    is_fine_tuning: bool,
) -> None:
    stage, previous, prepared_for = run, None, None
    branches = zip(network.classifiers, branch_inputs(recipe), recipe.patch_schedules, strict=True)
    for classifier, (settings, size_px), schedule in branches:
        title = f"{size_px} px patches at {settings.pixel_size_um:g} µm"
        stage = stage.then(title, classifier.channels, settings, size_px, schedule)
        if settings != prepared_for:
            examples, extra = (prepare_examples(each, settings) for each in (cases, patch_cases))
            prepared_for = settings
        if previous and schedule.from_previous and not is_fine_tuning:
            classifier.load_state_dict(previous.state_dict())
        train_patch_classifier(classifier, examples, extra, size_px, settings, schedule, stage)
        previous = classifier
    if prepared_for != recipe.preprocessing:
        examples = prepare_examples(cases, recipe.preprocessing)
    if network.head.pooling == "lesions":
        network.start_head_from_votes()
    whole = stage.then("Whole images", recipe.architecture, recipe.whole, recipe.box_supervision)
    train_head(network, examples, recipe, stage, whole)
