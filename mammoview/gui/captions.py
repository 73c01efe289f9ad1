"""The text on each viewport. A blank overlay always says why it is blank."""

from mammoview.exams.model import Slot
from mammoview.exams.orientation import Basis
from mammoview.gui.state import MAP_TITLES, Display, OverlayChoice
from mammoview.gui.viewport import Captions
from mammoview.hanging.layout import Tone
from mammoview.hanging.overlay import CLEAR_BELOW, shows_on_breast


def captions_for(
    display: Display, slot: Slot, tone: Tone, overlay: OverlayChoice, full_scale: float
) -> Captions:
    source = display.exam.slots.get(slot)
    if source is None:
        return Captions(slot, centre=f"No {slot} view")
    if display.loaded is None:
        return Captions(source.label, centre=display.failure or "Loading…")
    if slot in display.loaded.errors:
        return Captions(source.label, centre=display.loaded.errors[slot])

    image = display.loaded.images[slot]
    curve = image.grey.curves[tone.preset % len(image.grey.curves)].name
    changes = ["adjusted"] * ((tone.brightness, tone.contrast) != (0, 1)) + [
        "inverted"
    ] * tone.invert
    sizes = dict.fromkeys(f"{mm:.3f}" for mm in (image.spacing.column_mm, image.spacing.row_mm))
    details = [
        ", ".join([curve, *changes]),
        f"{' x '.join(sizes)} mm, {image.spacing.source}",
    ]
    warnings = [source.doubt]
    basis = image.orientation.basis
    (details if basis is Basis.PIXELS else warnings).append(basis.value)
    if others := sum(extra.possible_slot is slot for extra in display.exam.extras):
        warnings.append(f"{others} more {slot} not shown")
    return Captions(
        title=source.label,
        details="\n".join(details),
        warning="\n".join(filter(None, warnings)),
        ai=_ai_caption(display, slot, overlay, full_scale),
    )


def _ai_caption(display: Display, slot: Slot, overlay: OverlayChoice, full_scale: float) -> str:
    if display.result is None:
        return display.ai_status
    if overlay.hidden:
        return "AI overlay hidden"
    heatmap, title = display.result.maps[slot, overlay.kind], MAP_TITLES[overlay.kind]
    if heatmap.values.max() <= CLEAR_BELOW * full_scale:
        return f"{title}: nothing to show"
    image = display.pyramids[slot].image
    return (
        title if shows_on_breast(heatmap, full_scale, image) else f"{title}: nothing on the breast"
    )
