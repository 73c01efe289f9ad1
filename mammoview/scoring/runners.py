"""One bundle's network on an exam's prepared images, with its maps placed in the files' pixels."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from mammoview.arrays import Floats
from mammoview.errors import MammoViewError
from mammoview.exams.geometry import scaling
from mammoview.exams.model import Side, Slot
from mammoview.networks.multipatch import MultiPatchDenseNet
from mammoview.networks.multiview import MultiViewNetwork
from mammoview.scoring.card import Blueprint
from mammoview.scoring.device import Device
from mammoview.scoring.findings import Candidate, find_candidates
from mammoview.scoring.inference import run_multipatch, run_multiview
from mammoview.scoring.preprocessing import Prepared, standardise
from mammoview.scoring.result import GRADCAM_PARTS, Heatmap, Links, MapKind


@dataclass(frozen=True, eq=False)
class ViewsOutcome:
    """Empty where the network takes none of the views."""

    logit: float | None = None
    breasts: dict[Side, float] = field(default_factory=dict)
    maps: dict[tuple[Slot, MapKind], Heatmap] = field(default_factory=dict)
    links: Links | None = None


@dataclass(frozen=True, eq=False)
class ImageOutcome:
    logit: float
    maps: dict[tuple[Slot, MapKind], Heatmap]
    candidates: list[Candidate]


def score_views(
    network: MultiViewNetwork,
    blueprint: Blueprint,
    squares: Mapping[Slot, Prepared],
    device: Device,
    with_links: bool = False,
) -> ViewsOutcome:
    settings = blueprint.preprocessing
    if not squares:
        return ViewsOutcome()
    slots = list(squares)
    sides = list(dict.fromkeys(slot.side for slot in slots))
    groups = [[n for n, slot in enumerate(slots) if slot.side is side] for side in sides]
    views = [standardise(square.pixels, settings) for square in squares.values()]
    output = run_multiview(network, views, slots, groups, device, with_links)
    _check_finite(output.logit, *output.group_logits)
    maps = {
        (slot, MapKind.ATTENTION): _placed(attention, squares[slot])
        for slot, attention in zip(
            slots, [] if output.attention is None else output.attention, strict=False
        )
    }
    grids = {slot: heatmap.to_file for (slot, _), heatmap in maps.items()}
    links = None if output.links is None else Links(output.links, grids)
    return ViewsOutcome(
        output.logit, dict(zip(sides, output.group_logits, strict=True)), maps, links
    )


def score_image(
    network: MultiPatchDenseNet,
    blueprint: Blueprint,
    slot: Slot,
    prepared: Prepared,
    device: Device,
) -> ImageOutcome:
    output = run_multipatch(network, standardise(prepared.pixels, blueprint.preprocessing), device)
    evidence = output.evidence
    _check_finite(evidence.logit)
    maps = {(slot, MapKind.GRADCAM): _placed(evidence.combined, prepared)}
    if len(evidence.parts) > 1:
        for kind, part in zip(GRADCAM_PARTS, evidence.parts, strict=False):
            maps[slot, kind] = _placed(part, prepared)
    return ImageOutcome(evidence.logit, maps, find_candidates(output.class_logits, prepared))


def _check_finite(*logits: float) -> None:
    if not all(map(math.isfinite, logits)):
        raise MammoViewError("A network gave no valid score; its numbers overflowed.")


def _placed(values: Floats, source: Prepared) -> Heatmap:
    rows, columns = source.pixels.shape
    cell = scaling(columns / values.shape[1], rows / values.shape[0])
    return Heatmap(values, source.to_file @ cell)
