"""Copies of images for a reader study.

A copy is built from decoded values. No attribute passes from the source's header, so the list in
`_write` is all that it can hold.
"""

import re
from pathlib import Path

import imagecodecs
import numpy as np
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate
from pydicom.valuerep import format_number_as_ds

from mammoview.arrays import Doubles, Words
from mammoview.exams.decoding import reporting_damage
from mammoview.exams.dicom_file import BLINDED_MARK, read_dataset, text
from mammoview.exams.dicom_writing import upright_orientation, voi_table
from mammoview.exams.grey import Curve
from mammoview.exams.model import Image
from mammoview.exams.pixels import UprightImage, open_file
from mammoview.files import replacing

_OPPOSITE = str.maketrans("APLRHF", "PARLFH")
# Any other name is free text, which could say anything.
_USUAL_CURVE = re.compile(r"normal|harder|softer|(low|high) contrast|full range", re.IGNORECASE)


def declares_no_text(image: Image) -> bool:
    if not image.is_dicom:
        return False
    with reporting_damage(), open_file(image) as file:
        return text(read_dataset(file, header_only=True), "BurnedInAnnotation") == "NO"


def orientation_of(image: UprightImage) -> tuple[str, str]:
    """The PatientOrientation with which the file hangs as it does now."""
    (across, down), turn = upright_orientation(image.source), image.orientation.turn
    across = across.translate(_OPPOSITE) if turn.flip_x else across
    down = down.translate(_OPPOSITE) if turn.flip_y else down
    return (down, across) if turn.transpose else (across, down)


def write_blinded_copy(image: UprightImage, path: Path, masked: Doubles | None = None) -> None:
    """The pixels lie as in the source. All goes black between the `masked` corners."""
    stored = image.orientation.turn.undo(image.stored).copy()
    if masked is not None:
        (left, top), (right, bottom) = np.floor(masked.min(0)), np.ceil(masked.max(0))
        rows, columns = (
            slice(max(int(a), 0), max(int(b), 0)) for a, b in ((top, bottom), (left, right))
        )
        stored[rows, columns] = image.black
    with replacing(path) as scratch:
        _write(image, stored, scratch)


def _write(image: UprightImage, stored: Words, path: Path) -> None:
    grey, made = image.grey, Dataset()
    made.file_meta = FileMetaDataset()
    made.file_meta.TransferSyntaxUID = uid.JPEGLSLossless
    made.SOPClassUID = uid.SecondaryCaptureImageStorage
    for keyword in ("SOPInstanceUID", "SeriesInstanceUID", "StudyInstanceUID"):
        setattr(made, keyword, uid.generate_uid(prefix=None))
    made.Modality, made.PatientIdentityRemoved = "MG", "YES"
    made.DeidentificationMethod = BLINDED_MARK
    made.ImageLaterality = str(image.source.laterality)
    made.PatientOrientation = list(orientation_of(image))
    made.Rows, made.Columns = stored.shape
    made.SamplesPerPixel, made.PixelRepresentation = 1, 0
    made.BitsAllocated, made.BitsStored, made.HighBit = 16, 16, 15
    made.PhotometricInterpretation = "MONOCHROME1" if grey.negative else "MONOCHROME2"
    made.RescaleSlope, made.RescaleIntercept = _decimal(grey.slope), _decimal(grey.intercept)
    if grey.padding:
        for keyword, end in zip(
            ("PixelPaddingValue", "PixelPaddingRangeLimit"), grey.padding, strict=True
        ):
            made.add_new(keyword, "US", min(end, 2**16 - 1))
    made.VOILUTSequence = [voi_table(e, _name(e)) for e in grey.curves if e.table is not None]
    if windows := [curve for curve in grey.curves if curve.table is None]:
        made.WindowCenter = [_decimal(curve.centre) for curve in windows]
        made.WindowWidth = [_decimal(curve.width) for curve in windows]
        made.WindowCenterWidthExplanation = [_name(curve) for curve in windows]
        made.VOILUTFunction = windows[0].function
    made.add_new("PixelData", "OB", encapsulate([bytes(imagecodecs.jpegls_encode(stored))]))
    made.save_as(path, enforce_file_format=True)


def _name(curve: Curve) -> str:
    name = curve.name.removesuffix(" table")
    return name if _USUAL_CURVE.fullmatch(name) else ""


def _decimal(value: float) -> str:
    return format_number_as_ds(float(value))
