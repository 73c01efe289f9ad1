"""What a result needs from its source image's header, to join that study and point at the image."""

import re

from pydicom import Dataset, config
from pydicom.charset import python_encoding
from pydicom.datadict import dictionary_VR
from pydicom.valuerep import DA, TM, format_number_as_ds, validate_value

from mammoview.errors import MammoViewError
from mammoview.exams.decoding import reporting_damage
from mammoview.exams.dicom_file import read_dataset, rescale, text, values
from mammoview.exams.model import Image
from mammoview.exams.pixels import open_file

Header = Dataset
_REQUIRED = ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID", "SOPClassUID")
# An archive files a result by these, so they pass unchanged even where they break a rule.
_IDENTITY = ("PatientID", "PatientName", "AccessionNumber")
_IF_VALID = ("PatientBirthDate", "StudyDate", "StudyTime", "StudyID", "ReferringPhysicianName")
_IF_GIVEN = ("IssuerOfPatientID", "StudyDescription")


def source_header(image: Image) -> Header:
    """With every attribute that a result must have. A malformed date or time is blank."""
    if not image.is_dicom:
        raise MammoViewError(f"{image.label} is not a DICOM file, so there is no study to join.")
    header = Dataset()
    with reporting_damage(), open_file(image) as file:
        source = read_dataset(file, header_only=True)
        given = {each: text(source, each) for each in (*_REQUIRED, *_IDENTITY)}
        given |= {each: _valid(source, each) for each in _IF_VALID}
        given |= {each: value for each in _IF_GIVEN if (value := _valid(source, each))}
        given["PatientSex"] = sex if (sex := text(source, "PatientSex")) in ("M", "F", "O") else ""
        header.SpecificCharacterSet, header.Modality = _character_set(source), "MG"
        for keyword, value in given.items():
            setattr(header, keyword, value)
        header.Rows, header.Columns = image.shape
        header.SamplesPerPixel = source.SamplesPerPixel
        _copy_rescale(source, header)
    if absent := [each for each in _REQUIRED if not given[each]]:
        raise MammoViewError(f"{image.label} has no {absent[0]}, so a result cannot refer to it.")
    if image.twin:
        raise MammoViewError(
            f"{image.label} shares its SOPInstanceUID, so a result could land on the wrong image."
        )
    if header.SOPClassUID.is_private:
        raise MammoViewError(f"{image.label} is of a private SOP class.")
    return header


def _character_set(source: Dataset) -> list[str]:
    """The source's own, since names could grow past their limits in another."""
    named = values(source, "SpecificCharacterSet")
    is_known = all(each in python_encoding for each in named)
    return named if is_known and set(named) - {"", "ISO_IR 6"} else ["ISO_IR 100"]


def _copy_rescale(source: Dataset, header: Dataset) -> None:
    """Into both places where it is looked for: a synthetic view's class has functional groups."""
    header.NumberOfFrames, header.SharedFunctionalGroupsSequence = 1, [group := Dataset()]
    slope, intercept = rescale(source)
    if (slope, intercept) != (1, 0):
        group.PixelValueTransformationSequence = [item := Dataset()]
        for each in (header, item):
            each.RescaleSlope, each.RescaleIntercept = map(format_number_as_ds, (slope, intercept))
            each.RescaleType = "US"


def _valid(source: Dataset, keyword: str) -> str:
    kind, value = dictionary_VR(keyword), text(source, keyword)
    try:
        if kind in ("DA", "TM"):
            value = re.sub("[.-]" if kind == "DA" else ":", "", value)  # the forms of ACR-NEMA
            (DA if kind == "DA" else TM)(value)
            return value if re.fullmatch(r"[\d.]*", value) else ""
        validate_value(kind, value, config.RAISE)
    except ValueError:
        return ""
    return value
