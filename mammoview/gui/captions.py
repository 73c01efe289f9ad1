"""The text on each viewport. A blank overlay always says why it is blank."""

from mammoview.exams.model import Slot
from mammoview.exams.orientation import Basis
from mammoview.gui.map_styles import MapStyle
from mammoview.gui.state import Display, OverlayChoice
from mammoview.gui.viewport import Captions
from mammoview.hanging.layout import Tone
from mammoview.hanging.overlay import CLEAR_BELOW, shows_on_breast
from mammoview.scoring.result import MapKind


def captions_for(
    display: Display, slot: Slot, tone: Tone, overlay: OverlayChoice, style: MapStyle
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
    changes = {"adjusted": (tone.brightness, tone.contrast) != (0, 1), "inverted": tone.invert}
    sizes = dict.fromkeys(f"{mm:.3f}" for mm in (image.spacing.column_mm, image.spacing.row_mm))
    details = [
        ", ".join([curve, *(word for word, holds in changes.items() if holds)]),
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
        ai=_ai_caption(display, slot, overlay, style),
    )


def _ai_caption(display: Display, slot: Slot, overlay: OverlayChoice, style: MapStyle) -> str:
    if display.result is None:
        return display.ai_status
    if overlay.hidden:
        return "AI overlay hidden"
    count = None if display.result.findings is None else len(display.findings(slot))
    findings = {None: "This bundle gives no findings", 0: "No findings", 1: "1 finding"}.get(
        count, f"{count} findings"
    )
    title = ": ".join(
        filter(None, (style.title, _why_blank(display, slot, overlay.kind, style.full_scale)))
    )
    return f"{title}\n{findings if overlay.findings else 'Findings hidden'}"


def _why_blank(display: Display, slot: Slot, kind: MapKind, full_scale: float) -> str:
    heatmap = display.heatmap(slot, kind)
    if heatmap is None:
        if kind is MapKind.LINKS and display.links and slot in display.links.to_file:
            is_source = display.pointer and display.pointer[0] is slot
            return "from the pointer" if is_source else "point at a breast"
        return "computing…" if display.progress else "not available"
    if heatmap.values.max() <= CLEAR_BELOW * full_scale:
        return "nothing to show"
    return (
        ""
        if shows_on_breast(heatmap, full_scale, display.pyramids[slot].image)
        else "nothing on the breast"
    )
