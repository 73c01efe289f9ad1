"""The text on each viewport. A blank overlay always says why it is blank."""

from dataclasses import dataclass

from mammoview.exams.model import Exam, Image, Kind, Slot
from mammoview.exams.orientation import Basis
from mammoview.exams.pixels import UprightImage
from mammoview.gui.state import WITHHELD, Display
from mammoview.gui.viewing import Viewing
from mammoview.hanging.layout import Framing, Scale
from mammoview.hanging.overlay import CLEAR_BELOW
from mammoview.hanging.steps import Cell
from mammoview.hanging.tone import Tone
from mammoview.scoring.result import MapKind


@dataclass(frozen=True)
class Captions:
    title: str = ""
    identity: str = ""
    details: str = ""
    warning: str = ""
    ai: str = ""
    centre: str = ""


def title_of(display: Display, cell: Cell) -> str:
    name = cell.name if cell.image is None or cell.slot is None else cell.image.label
    return f"{name} PRIOR {display.prior.date}" if cell.is_prior and display.prior else name


def identity_of(exam: Exam) -> str:
    born = f"born {exam.born}" if exam.born else ""
    lines = (exam.patient_name, "  ".join(filter(None, (exam.patient_id, born))), exam.date)
    return "\n".join(filter(None, lines)) or exam.exam_id


def details_of(image: UprightImage, tone: Tone, framing: Framing, part: str) -> str:
    size = framing.scale.value
    if framing.scale is Scale.TRUE and image.source.spacing_is_assumed:
        size = "True size, if the assumed spacing is right"
    elif framing.scale is not Scale.ACTUAL:
        shown = framing.pixels_per_mm * min(image.spacing.row_mm, image.spacing.column_mm)
        size += f", {shown:.0%}"
    sizes = dict.fromkeys(f"{mm:.3f}" for mm in (image.spacing.column_mm, image.spacing.row_mm))
    basis = image.orientation.basis
    lines = (
        ", ".join(filter(None, (size, part))),
        tone.describe(image.grey),
        f"{' x '.join(sizes)} mm, {image.spacing.source}",
        basis.value if basis is Basis.PIXELS else "",
        "Side and view set by user" if image.source.assigned else "",
    )
    return "\n".join(filter(None, lines))


def warnings_of(exam: Exam, image: UprightImage) -> str:
    source, basis = image.source, image.orientation.basis
    lines = [source.doubt, "" if basis is Basis.PIXELS else basis.value]
    if source.needs_assignment:
        lines.append("Side or view not known")
    if source.kind is Kind.FOR_PROCESSING:
        lines.append("For Processing: not for diagnosis")
    if repeats := sum(source.repeats(other) for other in exam.images):
        lines.append(f"{repeats} more {source.label} in this exam")
    if others := _other_parts(exam, source):
        lines.append(f"This view has {others} more {'part' if others == 1 else 'parts'}")
    return "\n".join(filter(None, lines))


def _other_parts(exam: Exam, image: Image) -> int:
    return sum(
        other != image
        and bool(other.part or image.part)
        and (other.possible_slot, other.kind) == (image.possible_slot, image.kind)
        and image.possible_slot is not None
        for other in exam.images
    )


def ai_caption(viewing: Viewing, display: Display, cell: Cell, has_wash: bool) -> str:
    overlay = viewing.overlay
    if display.withheld:
        return WITHHELD
    if cell.is_prior or cell.slot is None:
        return "AI not run on this image"
    if display.result is None:
        return display.ai_status
    if overlay.hidden:
        return "AI overlay hidden"
    lines = []
    if style := viewing.styles.get(overlay.kind):
        blank = "" if has_wash else _why_blank(display, cell.slot, overlay.kind, style.full_scale)
        lines.append(": ".join(filter(None, (style.title, blank))))
    if display.result.findings is None:
        lines.append("No findings are given")
    elif overlay.findings:
        count = len(display.findings(cell.slot))
        lines.append({0: "No findings", 1: "1 finding"}.get(count, f"{count} findings"))
    else:
        lines.append("Findings hidden")
    return "\n".join(lines)


def _why_blank(display: Display, slot: Slot, kind: MapKind, full_scale: float) -> str:
    heatmap = display.heatmap(slot, kind)
    if heatmap is None:
        if kind is MapKind.LINKS and display.links and slot in display.links.to_file:
            is_source = display.pointer and display.pointer[0] is slot
            return "from the pointer" if is_source else "point at a breast"
        return "computing…" if display.progress else "not available"
    is_weak = heatmap.values.max() <= CLEAR_BELOW * full_scale
    return "nothing to show" if is_weak else "nothing on the breast"
