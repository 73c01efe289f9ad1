"""What a result needs from its source image's header, to join that study and point at the image."""

import re

from pydicom import Dataset, config
from pydicom.datadict import dictionary_VR
from pydicom.valuerep import format_number_as_ds, validate_value

from mammoview.errors import MammoViewError
from mammoview.exams.decoding import reporting_damage
from mammoview.exams.dicom_file import frame_group, number, read_dataset, text
from mammoview.exams.model import Image
from mammoview.exams.pixels import open_file

Header = Dataset
_REQUIRED = ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID", "SOPClassUID")
# An archive files a result by these, so they pass unchanged even where they break a rule.
_IDENTITY = ("PatientID", "PatientName", "AccessionNumber")
_IF_VALID = ("PatientBirthDate", "StudyDate", "StudyTime", "StudyID", "ReferringPhysicianName")
_IF_GIVEN = ("IssuerOfPatientID", "StudyDescription")


def source_header(image: Image) -> Header:
    """In UTF-8, with every attribute that a result must have. A malformed date or time is blank."""
    if not image.is_dicom:
        raise MammoViewError(f"{image.label} is not a DICOM file, so there is no study to join.")
    with reporting_damage(), open_file(image) as file:
        source = read_dataset(file, header_only=True)
        given = {each: text(source, each) for each in (*_REQUIRED, *_IDENTITY)}
        given |= {each: _valid(source, each) for each in _IF_VALID}
        given |= {each: value for each in _IF_GIVEN if (value := _valid(source, each))}
        given["PatientSex"] = sex if (sex := text(source, "PatientSex")) in ("M", "F", "O") else ""
        rescale = frame_group(source, "PixelValueTransformationSequence")
        slope, intercept = number(rescale, "RescaleSlope"), number(rescale, "RescaleIntercept")
    if absent := [each for each in _REQUIRED if not given[each]]:
        raise MammoViewError(f"{image.label} has no {absent[0]}, so a result cannot refer to it.")
    header = Dataset()
    header.SpecificCharacterSet, header.Modality = "ISO_IR 192", "MG"
    for keyword, value in given.items():
        setattr(header, keyword, value)
    (header.Rows, header.Columns), header.SamplesPerPixel = image.shape, 1
    if slope or intercept:
        header.RescaleSlope = format_number_as_ds(slope or 1.0)
        header.RescaleIntercept = format_number_as_ds(intercept or 0.0)
    return header


def _valid(source: Dataset, keyword: str) -> str:
    kind, value = dictionary_VR(keyword), text(source, keyword)
    value = re.sub({"DA": "[.-]", "TM": ":"}.get(kind, "^$"), "", value)  # the forms of ACR-NEMA
    try:
        validate_value(kind, value, config.RAISE)
    except ValueError:
        return ""
    return value
