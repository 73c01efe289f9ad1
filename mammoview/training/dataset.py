"""Labelled images from a manifest and a lesion table, split by patient."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from mammoview.errors import TableError
from mammoview.exams.manifest import Entry, read_manifest
from mammoview.exams.model import Image
from mammoview.tables import Row, read_table

Split = Literal["train", "validation", "test"]
Unit = Literal["image", "breast", "exam"]
_SPLITS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_PRECEDENCE: tuple[Split, ...] = ("train", "validation", "test")
_LESION_COLUMNS = ("path", "x", "y", "width", "height", "kind", "pathology")
_KINDS = {"mass": "mass", "calcification": "calcification", "calc": "calcification"}
_PATHOLOGIES = {
    "malignant": True,
    "benign": False,
    "benign_without_callback": False,
    "unknown": None,
}


@dataclass(frozen=True)
class Lesion:
    box: tuple[float, float, float, float]
    """x, y, width and height in the file's pixels."""
    kind: str
    malignant: bool | None


@dataclass(frozen=True)
class Case:
    """One labelled image."""

    image: Image
    exam_id: str
    patient_id: str
    malignant: bool
    lesions: tuple[Lesion, ...]
    unboxed_lesion: bool

    @property
    def fully_boxed(self) -> bool:
        """True where all that lies outside the boxes is known to be normal."""
        explained = not self.malignant or any(lesion.malignant for lesion in self.lesions)
        return explained and not self.unboxed_lesion


@dataclass(frozen=True)
class Dataset:
    splits: dict[Split, list[Case]]
    dropped_patients: tuple[str, ...]
    """Listed in two splits, and kept only in the later one: train, validation, test."""


def read_dataset(manifest: Path, lesion_table: Path | None, validation_share: float) -> Dataset:
    """Read the cases. Without a validation split, that share of training patients becomes one."""
    entries = [entry for entry in read_manifest(manifest) if entry.image.possible_slot]
    lesions = _read_lesions(lesion_table) if lesion_table else {}
    listed: list[tuple[Split, Case]] = [
        (entry.row.choice("split", _SPLITS) or "train", _case(entry, lesions)) for entry in entries
    ]
    _check_no_image_is_shared(entries)
    split_of: dict[str, Split] = {}
    for split, case in sorted(listed, key=lambda pair: _PRECEDENCE.index(pair[0])):
        split_of[case.patient_id] = split
    has_validation = "validation" in split_of.values()
    splits: dict[Split, list[Case]] = {split: [] for split in _PRECEDENCE}
    dropped = set()
    for split, case in listed:
        if split != split_of[case.patient_id]:
            dropped.add(case.patient_id)
        elif split == "train" and not has_validation and _lot(case.patient_id) < validation_share:
            splits["validation"].append(case)
        else:
            splits[split].append(case)
    return Dataset(splits, tuple(sorted(dropped)))


def grouped(cases: Sequence[Case], unit: Unit) -> list[list[int]]:
    """The positions in `cases` that make up each image, breast or exam."""
    groups: defaultdict[object, list[int]] = defaultdict(list)
    for position, case in enumerate(cases):
        breast = case.exam_id, case.image.laterality
        groups[{"image": position, "breast": breast, "exam": case.exam_id}[unit]].append(position)
    return list(groups.values())


def patients_digest(cases: Iterable[Case]) -> str:
    patients = sorted({case.patient_id for case in cases})
    return hashlib.sha256("\n".join(patients).encode()).hexdigest()[:16]


def _lot(patient_id: str) -> float:
    """A number from 0 to 1 that depends on the patient alone, so every run holds out the same."""
    return int.from_bytes(hashlib.sha256(patient_id.encode()).digest()[:8]) / 2**64


def _case(entry: Entry, lesions: dict[Path, list[Lesion]]) -> Case:
    row, image, visit = entry.row, entry.image, entry.visit
    malignant = row.flag("malignant")
    if malignant is None:
        raise row.error("malignant", "training needs 0 or 1 for every image.")
    if not visit.patient_id:
        raise row.error("patient_id", "training splits by patient, so every image needs one.")
    if image.damage:
        raise row.error("path", image.damage)
    unboxed = row.text("unboxed_calcification").casefold() not in ("", "0", "no", "false")
    boxes = tuple(lesions.get(image.path, ()))
    return Case(image, visit.exam_id, visit.patient_id, malignant, boxes, unboxed)


def _check_no_image_is_shared(entries: Iterable[Entry]) -> None:
    owners: dict[str, str] = {}
    for entry in entries:
        owner = owners.setdefault(entry.image.fingerprint, entry.visit.patient_id)
        if owner != entry.visit.patient_id:
            raise entry.row.error("path", f"the same image is also listed for patient {owner}.")


def _read_lesions(path: Path) -> dict[Path, list[Lesion]]:
    lesions = defaultdict(list)
    for row in read_table(path, _LESION_COLUMNS):
        image = row.path("path")
        if not image.is_file():
            raise row.error("path", f"there is no file {image}.")
        kind = row.choice("kind", _KINDS)
        if kind is None:
            raise row.error("kind", "the cell must hold mass or calcification.")
        lesions[image].append(Lesion(_box(row), kind, row.choice("pathology", _PATHOLOGIES)))
    if not lesions:
        raise TableError(f"{path.name} lists no lesions.")
    return lesions


def _box(row: Row) -> tuple[float, float, float, float]:
    x, y, width, height = (row.decimal(column) for column in ("x", "y", "width", "height"))
    if x is None or y is None or width is None or height is None or min(width, height) <= 0:
        raise row.error("x, y, width or height", "a box needs a place and a size above zero.")
    return x, y, width, height
