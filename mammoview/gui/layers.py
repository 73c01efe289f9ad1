"""What lies over a viewport's image: the AI's map and findings, and the reader's marks."""

from functools import lru_cache
from weakref import ref

import numpy as np

from mammoview.exams.geometry import transform_points
from mammoview.exams.marks import Mark, measured
from mammoview.exams.pixels import UprightImage
from mammoview.gui import painting
from mammoview.gui.desk import Desk
from mammoview.gui.painting import Figure, Wash
from mammoview.gui.state import Display
from mammoview.gui.viewing import Viewing
from mammoview.hanging.map_styles import MapStyle
from mammoview.hanging.overlay import finding_label, overlay_levels
from mammoview.hanging.steps import Cell
from mammoview.scoring.result import Heatmap

_PRIOR = "PRIOR "


def ai_layers(
    viewing: Viewing, display: Display, cell: Cell, image: UprightImage
) -> tuple[Wash | None, list[Figure]]:
    overlay = viewing.overlay
    if overlay.hidden or cell.is_prior or cell.slot is None:
        return None, []
    heatmap, style = display.heatmap(cell.slot, overlay.kind), viewing.styles.get(overlay.kind)
    wash = _wash(heatmap, style, overlay.opacity, ref(image)) if heatmap and style else None
    return wash, [
        Figure(
            None,
            transform_points(image.file_to_upright, np.array(each.outline)),
            finding_label(each),
            painting.AI,
        )
        for each in (display.findings(cell.slot) if overlay.findings else ())
    ]


@lru_cache(16)
def _wash(
    heatmap: Heatmap, style: MapStyle, opacity: float, held: ref[UprightImage]
) -> Wash | None:
    image = held()
    assert image
    levels = overlay_levels(heatmap, style.full_scale, image)
    return painting.wash(levels, style.colours, opacity, image.breast_to_upright)


def mark_names(cell: Cell) -> tuple[str, str]:
    """The `image` and `label` of a mark on the cell. A prior can share a UID with its exam."""
    assert cell.image
    prefix = _PRIOR if cell.is_prior else ""
    return prefix + cell.image.key, prefix + cell.image.label


def marks_on(desk: Desk, cell: Cell) -> dict[int, Mark]:
    """By their position in the decision."""
    key, _ = mark_names(cell)
    return {n: mark for n, mark in enumerate(desk.decision.marks) if mark.image == key}


def mark_figure(mark: Mark, number: int, is_selected: bool, image: UprightImage) -> Figure:
    words = (number, mark.kind, mark.score) if mark.is_finding else (measured(mark, image),)
    return Figure(
        mark.shape,
        transform_points(image.file_to_upright, mark.points),
        " ".join(str(word) for word in words if word is not None),
        painting.SELECTED if is_selected else painting.READER,
    )
