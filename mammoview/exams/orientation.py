"""Which way an image must be turned to hang correctly."""

from dataclasses import dataclass, replace
from enum import Enum

from mammoview.exams.geometry import Turn
from mammoview.exams.model import Image, Side
from mammoview.exams.outline import Edge


class Basis(Enum):
    """What decided the orientation. The values are shown on the image."""

    HEADER = ""
    PIXELS = "Orientation from pixels"
    CONTRADICTED = "Check side: pixels contradict the header's orientation"
    UNKNOWN = "Orientation unknown: shown as stored"


@dataclass(frozen=True)
class Orientation:
    turn: Turn
    basis: Basis


def orient(image: Image, wall: Edge | None) -> Orientation:
    """Put a right breast's chest wall on the right and a left breast's on the left.

    `wall` is where the stored pixels show the chest wall. A usable header wins over it.
    """
    if image.laterality is None:
        return Orientation(Turn(), Basis.UNKNOWN)
    found = _orient(image, wall)
    turn = replace(found.turn, flip_y=found.turn.flip_y != image.upside_down)
    return Orientation(turn, found.basis)


def _orient(image: Image, wall: Edge | None) -> Orientation:
    by_header = _turn_by_header(image)
    by_pixels = None if wall is None else _turn_by_wall(wall, image.laterality)
    if by_header is None:
        return Orientation(by_pixels or Turn(), Basis.PIXELS if by_pixels else Basis.UNKNOWN)
    agree = by_pixels is None or (
        (by_pixels.transpose, by_pixels.flip_x) == (by_header.transpose, by_header.flip_x)
    )
    return Orientation(by_header, Basis.HEADER if agree else Basis.CONTRADICTED)


def _turn_by_wall(wall: Edge, side: Side | None) -> Turn:
    transpose = wall in (Edge.TOP, Edge.BOTTOM)
    flip_x = (wall in (Edge.RIGHT, Edge.BOTTOM)) != (side is Side.RIGHT)
    # A sideways image is taken to be rotated, not mirrored.
    return Turn(transpose, flip_x, flip_y=transpose and not flip_x)


def _turn_by_header(image: Image) -> Turn | None:
    """PatientOrientation names the directions of growing x and y (PS3.3 C.7.6.1.1.1).

    The targets are RCC P\\L, LCC A\\R, RMLO P\\F and LMLO A\\F.
    """
    directions = image.patient_orientation
    if len(directions) != 2 or not all(text and set(text) <= set("APLRHF") for text in directions):
        return None
    across, down = directions
    transpose = down[0] in "AP"
    if transpose:
        across, down = down, across
    if across[0] not in "AP" or down[0] in "AP":
        return None
    is_right = image.laterality is Side.RIGHT
    medial, lateral = "LR" if is_right else "RL"
    # An oblique value such as FL names both axes; the view says which one matters.
    pairs = [medial + lateral, "FH"] if image.view == "CC" else ["FH", medial + lateral]
    wanted = next(pair[0] for pair in pairs if set(pair) & set(down))
    return Turn(transpose, flip_x=(across[0] == "P") != is_right, flip_y=wanted not in down)
