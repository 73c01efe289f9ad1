"""Finding the breast, and its chest wall, in a small copy of the image."""

from enum import Enum

import cv2
import numpy as np

from mammoview.arrays import Array, Bytes, Floats, Mask

THUMBNAIL_PX = 320
"""The longer side of the copy. The sizes below are in its pixels, about 0.75 mm each."""

_CLEAR_OF_FOG = 0.12
_CLEAR_OF_BLACK = 0.02
_FILM_EDGE_PX = 17
_SKIN_MARGIN_PX = 7


class Edge(Enum):
    LEFT = "left"
    RIGHT = "right"
    TOP = "top"
    BOTTOM = "bottom"


def breast_mask(thumbnail: Floats) -> Bytes:
    """1 on the breast and 0 on air, labels and film edges; all 1 where no breast stands out."""
    smooth = cv2.GaussianBlur(thumbnail, (0, 0), 1.0)
    air, tissue = _air_and_tissue(smooth)
    outline = _largest_body(smooth > air + _CLEAR_OF_FOG * (tissue - air))
    if air < 0.5 / 255:
        # Digital fat is nearly as dark as air. A lower threshold keeps it, but on film that can
        # let in glare and labels; either mistake makes the outline less convex.
        generous = _largest_body(smooth > _CLEAR_OF_BLACK * tissue)
        outline = max(outline, generous, key=_convexity)
    if outline is None:
        return np.ones(thumbnail.shape, np.uint8)
    mask = np.zeros(thumbnail.shape, np.uint8)
    cv2.drawContours(mask, [outline], -1, (1,), cv2.FILLED)
    return np.asarray(cv2.dilate(mask, _disc(_SKIN_MARGIN_PX)), dtype=np.uint8)


def chest_wall(thumbnail: Floats, mask: Bytes) -> Edge | None:
    """The side on which the breast is cut off straight, or None where that is unclear."""
    x, y, width, height = cv2.boundingRect(mask)
    box = np.s_[y : y + height, x : x + width]
    breast = mask[box].astype(np.float32)
    top, bottom = _fill_at_ends(breast.T)
    left, right = _fill_at_ends(breast)
    if max(top, bottom) > 0.8 and max(left, right, min(top, bottom)) < 0.6:
        return Edge.TOP if top > bottom else Edge.BOTTOM
    if abs(left - right) <= 0.07 * (left + right):
        # Tissue is thickest, so brightest, at the chest wall.
        left, right = _fill_at_ends(breast * thumbnail[box], depth=0.25)
    if abs(left - right) <= 0.05 * (left + right):
        return None
    return Edge.LEFT if left > right else Edge.RIGHT


def _largest_body(bright: Mask) -> Array | None:
    closed = cv2.morphologyEx(bright.astype(np.uint8), cv2.MORPH_CLOSE, _disc(3))
    # Opening drops what is thin, such as film edges and lettering, and cuts labels loose.
    solid = cv2.morphologyEx(
        closed, cv2.MORPH_OPEN, _disc(_FILM_EDGE_PX), borderType=cv2.BORDER_CONSTANT, borderValue=0
    )
    outlines, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return max(outlines, key=cv2.contourArea, default=None)


def _convexity(outline: Array | None) -> float:
    if outline is None:
        return 0.0
    return cv2.contourArea(outline) / max(cv2.contourArea(cv2.convexHull(outline)), 1.0)


def _fill_at_ends(image: Array, depth: float = 0.12) -> tuple[float, float]:
    columns = max(1, round(image.shape[1] * depth))
    return float(image[:, :columns].mean()), float(image[:, -columns:].mean())


def _air_and_tissue(smooth: Array) -> tuple[float, float]:
    """Typical brightness of each. Film's air is grey, and its frame is left out."""
    rows, columns = (size // 20 for size in smooth.shape)
    inner = smooth[rows : smooth.shape[0] - rows, columns : smooth.shape[1] - columns]
    levels = np.rint(inner * 255).astype(np.uint8)
    split, _ = cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)
    dark, bright = inner[levels <= split], inner[levels > split]
    if not (dark.size and bright.size):
        return 0.0, 0.0
    return float(np.percentile(dark, 25)), float(np.percentile(bright, 25))


def _disc(diameter: int) -> Array:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (diameter, diameter))
