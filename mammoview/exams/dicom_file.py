"""Opening DICOM files and reading attributes that may be absent, empty or multi-valued."""

import math
import zlib
from pathlib import Path
from typing import Any, BinaryIO

import pydicom
from pydicom import Dataset, uid
from pydicom.filereader import read_dataset as read_elements
from pydicom.filereader import read_preamble
from pydicom.multival import MultiValue

from mammoview.errors import ImageError
from mammoview.exams.decoding import MAX_FILE_BYTES

DICOM_SUFFIXES = frozenset({".dcm", ".dicom", ".dic", ".ima"})
BLINDED_MARK = "MammoView blinded copy"
RESULT_MAKER = "MammoView"
_PREAMBLE_BYTES = 128
_LARGE_VALUE_BYTES = 2**20
_FIRST_GROUPS = (b"\x02\x00", b"\x08\x00")


def looks_like_dicom(path: Path) -> bool:
    """True for the DICM marker or, without a preamble, a first element in the usual groups."""
    with path.open("rb") as file:
        start = file.read(_PREAMBLE_BYTES + 4)
    return start[_PREAMBLE_BYTES:] == b"DICM" or (
        start[:2] in _FIRST_GROUPS and start[3:4] == b"\0"
    )


def read_dataset(file: BinaryIO, header_only: bool = False) -> Dataset:
    """Large values, such as the pixels, are read from `file` when they are first used."""
    _check_inflated_size(file)
    dataset = pydicom.dcmread(file, _LARGE_VALUE_BYTES, stop_before_pixels=header_only, force=True)
    if "TransferSyntaxUID" not in dataset.file_meta:
        is_implicit, _ = dataset.original_encoding
        dataset.file_meta.TransferSyntaxUID = (
            uid.ImplicitVRLittleEndian if is_implicit else uid.ExplicitVRLittleEndian
        )
    return dataset


def _check_inflated_size(file: BinaryIO) -> None:
    """pydicom inflates a whole file at once, and a small one can hold a thousand times its size."""
    read_preamble(file, force=True)
    meta = read_elements(file, False, True, stop_when=lambda tag, *_: tag.group != 2)
    if meta.get("TransferSyntaxUID") == uid.DeflatedExplicitVRLittleEndian:
        inflater, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
        while not inflater.eof and (chunk := file.read(2**14)):
            if (size := size + len(inflater.decompress(chunk))) > MAX_FILE_BYTES // 4:
                raise ImageError(f"The file unpacks to over {MAX_FILE_BYTES >> 22} MB.")
    file.seek(0)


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


def rescale(dataset: Dataset) -> tuple[float, float]:
    """Slope and intercept."""
    group = frame_group(dataset, "PixelValueTransformationSequence")
    return number(group, "RescaleSlope") or 1.0, number(group, "RescaleIntercept") or 0.0


def frame_group(dataset: Dataset, keyword: str) -> Dataset:
    """Where an enhanced object, such as a synthetic 2D view, keeps a group of attributes.

    For any other object, the dataset itself (PS3.3 C.7.6.16).
    """
    shared = values(dataset, "SharedFunctionalGroupsSequence")
    groups = shared + values(dataset, "PerFrameFunctionalGroupsSequence")[:1]
    return next((item for group in groups for item in values(group, keyword)), dataset)
