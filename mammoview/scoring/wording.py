"""Cards and scores in words, for the window and the command line."""

from collections.abc import Sequence

from mammoview.scoring.card import Card, Measurement
from mammoview.scoring.models import Models


def out_of_100(score: float | None) -> str:
    return "\N{EN DASH}" if score is None else f"{100 * score:.0f}"


def describe_measurement(measured: Measurement) -> str:
    return (
        f"AUC {measured.auc:.2f} ({measured.low:.2f}\N{EN DASH}{measured.high:.2f}) "
        f"per {measured.unit}, {measured.patients} {measured.split} patients of {measured.data}"
    )


def headline(measured: Sequence[Measurement]) -> Measurement:
    """A test figure if there is one, since choices were made on the validation patients."""
    return max(measured, key=lambda each: each.split == "test")


def summarise(models: Models) -> str:
    """What a reader should know beside a score."""
    cards = (models.transformer.card, models.multipatch.card)
    sources = dict.fromkeys(
        each for card in cards for each in (*card.training.earlier_data, card.training.data)
    )
    lines = [f"Trained on {source.name}. {source.limits}".strip() for source in sources]
    if models.combination.measured:
        lines.append(f"{describe_measurement(headline(models.combination.measured))}.")
    else:
        lines.append("These two bundles are not calibrated together.")
        lines += [
            f"{c.architecture.title}: {describe_measurement(headline(c.measured))}." for c in cards
        ]
    return "\n".join(lines)


def describe_models(models: Models) -> str:
    combination = models.combination
    fitted = "fitted on validation patients" if combination.transformer_id else "not calibrated"
    combined = [
        f"Both networks ({fitted})",
        f"Exam score: {combination.exam_score}",
        *map(describe_measurement, combination.measured),
    ]
    sections = [_describe_card(models.transformer.card), _describe_card(models.multipatch.card)]
    return "\n\n".join("\n  ".join(lines) for lines in [*sections, combined])


def _describe_card(card: Card) -> list[str]:
    training, settings = card.training, card.preprocessing
    square = f"{settings.square_px} x {settings.square_px} pixels"
    size = f"{settings.pixel_size_um:g} µm pixels" if settings.pixel_size_um else square
    lines = [
        f"{card.architecture.title} {card.id}",
        f"{card.architecture.backbone} on {size}",
        f"Trained on {training.data.name} (licence: {training.data.licence}), "
        f"{training.images} images of {training.patients} patients",
        *(
            f"Patches also from {each.name} (licence: {each.licence})"
            for each in training.patch_data
        ),
        *(
            f"Before that on {each.name} (licence: {each.licence}). {each.credit}"
            for each in training.earlier_data
        ),
        training.data.limits,
        training.data.credit,
        *map(describe_measurement, card.measured),
    ]
    return [line for line in lines if line]
