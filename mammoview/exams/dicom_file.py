"""Opening DICOM files and reading attributes that may be absent, empty or multi-valued."""

import io
import math
from pathlib import Path
from typing import Any

import pydicom
from pydicom import Dataset, uid
from pydicom.multival import MultiValue

DICOM_SUFFIXES = frozenset({".dcm", ".dicom", ".dic", ".ima"})
_PREAMBLE_BYTES = 128
_FIRST_GROUPS = (b"\x02\x00", b"\x08\x00")


def looks_like_dicom(path: Path) -> bool:
    """True for the DICM marker or, without a preamble, a first element in the usual groups."""
    with path.open("rb") as file:
        start = file.read(_PREAMBLE_BYTES + 4)
    return start[_PREAMBLE_BYTES:] == b"DICM" or (
        start[:2] in _FIRST_GROUPS and start[3:4] == b"\0"
    )


def read_dataset(
    source: Path | io.BytesIO | io.BufferedReader, header_only: bool = False
) -> Dataset:
    dataset = pydicom.dcmread(source, force=True, stop_before_pixels=header_only)
    if "TransferSyntaxUID" not in dataset.file_meta:
        is_implicit, _ = dataset.original_encoding
        dataset.file_meta.TransferSyntaxUID = (
            uid.ImplicitVRLittleEndian if is_implicit else uid.ExplicitVRLittleEndian
        )
    return dataset


def values(dataset: Dataset, keyword: str) -> list[Any]:
    value = dataset.get(keyword)
    if value is None or value == "":
        return []
    return list(value) if isinstance(value, MultiValue | list | pydicom.Sequence) else [value]


def text(dataset: Dataset, keyword: str) -> str:
    return "\\".join(str(value) for value in values(dataset, keyword)).strip()


def numbers(dataset: Dataset, keyword: str) -> list[float]:
    """The attribute's numbers, or none if any is malformed."""
    try:
        found = [float(value) for value in values(dataset, keyword)]
    except (TypeError, ValueError):
        return []
    return found if all(map(math.isfinite, found)) else []


def number(dataset: Dataset, keyword: str) -> float | None:
    return next(iter(numbers(dataset, keyword)), None)


def frame_group(dataset: Dataset, keyword: str) -> Dataset:
    """Where an enhanced object, such as a synthetic 2D view, keeps a group of attributes.

    For any other object, the dataset itself (PS3.3 C.7.6.16).
    """
    shared = values(dataset, "SharedFunctionalGroupsSequence")
    groups = shared + values(dataset, "PerFrameFunctionalGroupsSequence")[:1]
    return next((item for group in groups for item in values(group, keyword)), dataset)
