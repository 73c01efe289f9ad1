"""Labelled images."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from mammoview.arrays import Doubles
from mammoview.exams.masks import Box
from mammoview.exams.model import Image, Slot

Split = Literal["train", "validation", "test"]
Unit = Literal["image", "breast", "exam"]
PATHOLOGIES = {
    "malignant": True,
    "benign": False,
    "benign_without_callback": False,
    "unknown": None,
}


@dataclass(frozen=True)
class Lesion:
    box: Box
    kind: str
    """`mass`, `calcification` or `other`."""
    malignant: bool | None

    @property
    def patch_class(self) -> int | None:
        """See `PATCH_CLASSES`. None for a lesion that only keeps background patches away."""
        first = {"mass": 1, "calcification": 3}.get(self.kind)
        return None if first is None or self.malignant is None else first + self.malignant


@dataclass(frozen=True)
class Case:
    image: Image
    exam_id: str
    patient_id: str
    malignant: bool
    lesions: tuple[Lesion, ...]
    unboxed_lesion: bool

    @property
    def slot(self) -> Slot:
        return Slot(f"{self.image.laterality}{self.image.view}")

    @property
    def fully_boxed(self) -> bool:
        """True where all that lies outside the boxes is known to be normal."""
        explained = not self.malignant or any(lesion.malignant for lesion in self.lesions)
        return explained and not self.unboxed_lesion

    def knowing(self, kinds: Collection[str]) -> "Case":
        """The case with every lesion of another kind turned into `other`."""
        lesions = (
            each if each.kind in kinds else replace(each, kind="other") for each in self.lesions
        )
        return replace(self, lesions=tuple(lesions))

    @property
    def corners(self) -> Doubles:
        """Each lesion's first and last corner as (x, y) in the file."""
        boxes = np.reshape([lesion.box for lesion in self.lesions], (-1, 2, 2))
        return np.cumsum(boxes, axis=1, dtype=np.float64)


def grouped(cases: Sequence[Case], unit: Unit) -> list[list[int]]:
    """The positions in `cases` that make up each image, breast or exam."""
    groups: defaultdict[object, list[int]] = defaultdict(list)
    for position, case in enumerate(cases):
        breast = case.exam_id, case.image.laterality
        groups[{"image": position, "breast": breast, "exam": case.exam_id}[unit]].append(position)
    return list(groups.values())


def image_hashes(cases: Iterable[Case]) -> frozenset[str]:
    """What a card keeps of its training images: enough to recognise them, and nothing else."""
    return frozenset(
        hashlib.sha256(case.image.fingerprint.encode()).hexdigest()[:14] for case in cases
    )
