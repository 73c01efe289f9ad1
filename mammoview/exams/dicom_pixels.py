"""A DICOM file's pixels and grey curves."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import BinaryIO, get_args

import numpy as np
from pydicom import Dataset, uid

from mammoview.arrays import Words
from mammoview.errors import ImageError
from mammoview.exams.decoding import as_words, check_size, reporting_damage
from mammoview.exams.dicom_codecs import read_frame
from mammoview.exams.dicom_file import frame_group, read_dataset, rescale, text, values
from mammoview.exams.grey import Curve, GreyScale, WindowFunction, full_range

_COLOUR_SPACES = ("MONOCHROME1", "MONOCHROME2", "RGB", "YBR")


def decode(file: BinaryIO, data: memoryview) -> tuple[Words, GreyScale]:
    """`data` is the file's content."""
    with reporting_damage():
        dataset = read_dataset(file)
        if "PixelData" not in dataset:
            raise ImageError("The file is incomplete: its pixel data is missing or cut short.")
        check_size(dataset.Rows, dataset.Columns)
        if not (kind := text(dataset, "PhotometricInterpretation")).startswith(_COLOUR_SPACES):
            raise ImageError(f"The image is not grey: its header says {kind or 'nothing'}.")
        stored, offset, highest = as_words(read_frame(dataset, data))
        return stored, _grey_scale(dataset, stored, offset, highest)


def _grey_scale(dataset: Dataset, stored: Words, offset: int, highest: int) -> GreyScale:
    if dataset.get("ModalityLUTSequence"):
        raise ImageError("The image has a Modality LUT, which MammoView cannot apply.")
    slope, intercept = rescale(dataset)
    intercept += offset * slope
    padding = _padding(dataset, offset)
    voi = frame_group(dataset, "FrameVOILUTSequence")
    curves = (*_tables(voi, dataset.file_meta.TransferSyntaxUID), *_windows(voi))
    names = [curve.name for curve in curves]
    curves = tuple(
        replace(curve, name=f"{curve.name} {n + 1}") if curve.name in names[:n] else curve
        for n, curve in enumerate(curves)
    )
    if not curves:
        inside = (stored < padding[0]) | (stored > padding[1]) if padding else True
        ends = stored.min(initial=2**16 - 1, where=inside), stored.max(initial=0, where=inside)
        curves = (full_range(*sorted(float(end) * slope + intercept for end in ends)),)
    # Both attributes describe the same single inversion (PS3.3 C.8.11.3.1.2).
    negative = (
        text(dataset, "PhotometricInterpretation") == "MONOCHROME1"
        or text(dataset, "PresentationLUTShape") == "INVERSE"
    )
    return GreyScale(curves, slope, intercept, negative, padding, highest)


def _padding(dataset: Dataset, offset: int) -> tuple[int, int] | None:
    """PS3.3 C.7.5.1.1.2: the value and its range limit may come in either order."""
    if not values(dataset, "PixelPaddingValue"):
        return None
    ends = values(dataset, "PixelPaddingValue") + values(dataset, "PixelPaddingRangeLimit")
    if dataset.PixelRepresentation == 1:  # often written as unsigned
        ends = [end - 2**16 if end >= 2**15 else end for end in ends]
    first, last = min(ends) - offset, max(ends) - offset
    return (max(first, 0), last) if last >= 0 else None


def _tables(dataset: Dataset, syntax: uid.UID) -> Iterator[Curve]:
    for position, item in enumerate(values(dataset, "VOILUTSequence"), start=1):
        entries, first, bits = item.LUTDescriptor
        data = item.LUTData
        if isinstance(data, bytes):
            order = "<" if syntax.is_little_endian else ">"
            packed = len(data) < 2 * (entries or 2**16)
            data = np.frombuffer(data, "u1" if packed else f"{order}u2")[: entries or None]
        table = np.asarray(data, dtype=np.float64)
        table /= 2 ** max(bits, int(table.max()).bit_length()) - 1
        name = text(item, "LUTExplanation") or str(position)
        span = max(len(table) - 1, 1)
        yield Curve(f"{name} table", first + span / 2, span, table=table)


def _windows(dataset: Dataset) -> Iterator[Curve]:
    named = text(dataset, "VOILUTFunction")
    function: WindowFunction = next(
        (known for known in get_args(WindowFunction) if known == named), "LINEAR"
    )
    keywords = ("WindowCenter", "WindowWidth", "WindowCenterWidthExplanation")
    windows = zip_longest(*(values(dataset, keyword) for keyword in keywords))
    for position, (centre, width, name) in enumerate(windows, start=1):
        if centre is not None and width is not None and float(width) > 0:
            yield Curve(name or f"Window {position}", float(centre), float(width), function)
