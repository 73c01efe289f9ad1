"""Coordinate spaces and the transforms between them.

Every space has points (x, y): x grows to the right and y downwards. The origin is the outer corner
of the first pixel, whose centre is therefore (0.5, 0.5).

file     Pixels of the image as stored. Everything that is kept refers to this space.
upright  Millimetres on the image as it hangs. The screen's and the networks' spaces derive from it.

A transform is a 3x3 matrix that multiplies the column (x, y, 1).
"""

from dataclasses import dataclass

import cv2
import numpy as np

from mammoview.arrays import Array, Doubles


def scaling(x: float, y: float) -> Doubles:
    return np.diag([x, y, 1.0])


def shifting(x: float, y: float) -> Doubles:
    return np.array([[1.0, 0.0, x], [0.0, 1.0, y], [0.0, 0.0, 1.0]])


def mirroring(width: float) -> Doubles:
    """Swap left and right within `width`."""
    return shifting(width, 0) @ scaling(-1, 1)


def inverse(transform: Doubles) -> Doubles:
    return np.asarray(np.linalg.inv(transform), dtype=np.float64)


def transform_points(transform: Doubles, points: Array) -> Doubles:
    """Map an array of (x, y) points."""
    return np.asarray(points @ transform[:2, :2].T + transform[:2, 2], dtype=np.float64)


def gaps(points: Array, boxes: Doubles) -> Doubles:
    """How far each (x, y) point lies outside each box along each axis: (points, boxes, 2)."""
    points = np.reshape(points, (-1, 1, 2))
    return np.asarray(np.maximum(boxes[:, 0] - points, points - boxes[:, 1]).clip(0), np.float64)


def warp(
    pixels: Array, transform: Doubles, width: int, height: int, *, extend_edges: bool = False
) -> Array:
    """Resample bilinearly; `transform` maps the pixels' space to the result's."""
    # OpenCV puts the origin at the centre of the first pixel.
    centred = shifting(-0.5, -0.5) @ transform @ shifting(0.5, 0.5)
    border = cv2.BORDER_REPLICATE if extend_edges else cv2.BORDER_CONSTANT
    return cv2.warpAffine(pixels, centred[:2], (width, height), borderMode=border)


def resize(pixels: Array, width: int, height: int) -> Array:
    """Average along an axis that shrinks and interpolate along one that grows."""
    # OpenCV averages only where neither axis grows.
    smaller = (min(width, pixels.shape[1]), min(height, pixels.shape[0]))
    shrunk = cv2.resize(pixels, smaller, interpolation=cv2.INTER_AREA)
    return shrunk if smaller == (width, height) else cv2.resize(shrunk, (width, height))


def halved(pixels: Array) -> Array:
    """The mean of each 2 x 2; an odd last row or column is dropped."""
    rows, columns = (size // 2 for size in pixels.shape)
    return resize(pixels[: 2 * rows, : 2 * columns], columns, rows)


@dataclass(frozen=True)
class Turn:
    """One of the eight ways to lay an image down: transpose first, then flip."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False

    def apply(self, pixels: Array) -> Array:
        turned = cv2.transpose(pixels) if self.transpose else pixels
        if self.flip_x:
            turned = cv2.flip(turned, 1)
        return cv2.flip(turned, 0) if self.flip_y else turned

    def undo(self, pixels: Array) -> Array:
        unflipped = Turn(False, self.flip_x, self.flip_y).apply(pixels)
        return Turn(self.transpose).apply(unflipped)

    def transform(self, rows: int, columns: int) -> Doubles:
        """From the pixels of a `rows` x `columns` image to those of the turned image."""
        matrix: Doubles = np.eye(3)
        if self.transpose:
            matrix, rows, columns = matrix[[1, 0, 2]], columns, rows
        if self.flip_x:
            matrix = mirroring(columns) @ matrix
        if self.flip_y:
            matrix = shifting(0, rows) @ scaling(1, -1) @ matrix
        return matrix
