"""What a DICOM header says: whose exam, which side, which view, what spacing."""

import hashlib
import json
import re
from pathlib import Path

from pydicom import Dataset, uid

from mammoview.errors import ImageError, NotAMammogramError
from mammoview.exams.decoding import (
    check_file_size,
    check_size,
    reporting_damage,
    sampled_fingerprint,
    stamp_of,
)
from mammoview.exams.dicom_file import (
    BLINDED_MARK,
    RESULT_MAKER,
    frame_group,
    number,
    numbers,
    read_dataset,
    text,
    values,
)
from mammoview.exams.dicom_position import read_position
from mammoview.exams.grouping import Visit
from mammoview.exams.model import SPACING_RANGE_MM, Image, Kind, Spacing, SpacingSource
from mammoview.exams.patients import Patient
from mammoview.exams.views import describe

# CBIS-DDSM gives each view its own patient id and study. A final number marks a mask or a crop.
_CBIS_ID = re.compile(r"(?:Mass|Calc)-(?:Training|Test)_(P_\d{5})_(?:LEFT|RIGHT)_(?:CC|MLO)(_\d+)?")
_CBIS_SPACING = Spacing(0.05, 0.05, SpacingSource.ASSUMED)
# Mammograms also arrive as plain radiographs and screen captures.
_SOMETIMES_MAMMOGRAPHY = frozenset({"", "RG", "CR", "DX", "OT", "SC"})
_MAGNIFIED = 1.3
_CUT_SHORT = "The file is incomplete: it ends before its pixel data."
_TOMOSYNTHESIS_CLASSES = frozenset(
    {
        uid.BreastTomosynthesisImageStorage,
        uid.BreastProjectionXRayImageStorageForPresentation,
        uid.BreastProjectionXRayImageStorageForProcessing,
    }
)


def read_header(path: Path, listed: bool = False) -> tuple[Visit, Image]:
    """`listed` says that a table vouches for the file, whose name is then no evidence."""
    with reporting_damage(), path.open("rb") as file:
        dataset = read_dataset(file, header_only=True)
        has_pixels = _check_is_image(dataset, has_more=bool(file.read(1)))
        if text(dataset, "DeidentificationMethod") == BLINDED_MARK:
            raise NotAMammogramError("An image of a reader study, which only that study shows.")
        if text(dataset, "Manufacturer") == RESULT_MAKER:
            raise NotAMammogramError("A picture of MammoView's own results.")
        check_size(dataset.Rows, dataset.Columns)
        patient_id = text(dataset, "PatientID")
        names = [patient_id if _CBIS_ID.fullmatch(patient_id) else "", "" if listed else path.stem]
        position = read_position(dataset, names)
        if not listed:
            _check_is_mammogram(dataset, has_view=position.view is not None)
        kind = _kind(dataset)
        if kind is not Kind.TOMOSYNTHESIS:
            check_file_size(path)
        return _visit(dataset, path), Image(
            path,
            is_dicom=True,
            shape=(dataset.Rows, dataset.Columns),
            laterality=position.side,
            view=position.view,
            modifiers=position.modifiers,
            kind=kind,
            part=_part(dataset),
            stamp=stamp_of(path),
            spacing=_spacing(dataset),
            patient_orientation=tuple(map(str.upper, values(dataset, "PatientOrientation"))),
            acquired=_acquired(dataset),
            second_choice=_is_second_choice(dataset),
            fingerprint=text(dataset, "SOPInstanceUID") or sampled_fingerprint(path),
            doubt=position.doubt,
            damage="" if has_pixels else _CUT_SHORT,
        )


def _check_is_image(dataset: Dataset, has_more: bool) -> bool:
    """Whether the image has its pixels; `has_more` says that something follows the header."""
    deflated = dataset.file_meta.TransferSyntaxUID == uid.DeflatedExplicitVRLittleEndian
    sop_class = dataset.get("SOPClassUID") or dataset.file_meta.get("MediaStorageSOPClassUID")
    class_name = sop_class.name if sop_class else "Image Storage"
    if "Rows" not in dataset:
        if "Image Storage" in class_name:
            raise ImageError(_CUT_SHORT)
    # Hologic keeps projections in private elements of a secondary capture, with no pixel data.
    elif has_more or deflated or "Mammography" in class_name:
        return has_more or deflated
    raise NotAMammogramError(f"A DICOM object with no pixel data ({class_name}).")


def _check_is_mammogram(dataset: Dataset, has_view: bool) -> None:
    modality, body_part = text(dataset, "Modality"), text(dataset, "BodyPartExamined").upper()
    if modality != "MG" and not (
        modality in _SOMETIMES_MAMMOGRAPHY and (has_view or body_part == "BREAST")
    ):
        raise NotAMammogramError(f"Not a mammogram (modality {modality or 'not stated'}).")
    cbis = _CBIS_ID.fullmatch(text(dataset, "PatientID"))
    if cbis and cbis[2]:
        raise NotAMammogramError("A CBIS-DDSM lesion mask or crop.")


def _visit(dataset: Dataset, path: Path) -> Visit:
    patient_id, study = text(dataset, "PatientID"), text(dataset, "StudyInstanceUID")
    if cbis := _CBIS_ID.fullmatch(patient_id):
        number = cbis[1]
        return Visit(f"CBIS-DDSM {number}", None, number, number, patient=Patient(number))
    patient = Patient(
        id=patient_id,
        issuer=text(dataset, "IssuerOfPatientID"),
        born=_date(dataset, "PatientBirthDate"),
        name=" ".join(text(dataset, "PatientName").replace("^", " ").split()),
    )
    in_name, date = describe(path.stem), _date(dataset, "StudyDate")
    prefix = in_name.rest if in_name.view and not study else ""
    declared = [*patient.declared, study, date, text(dataset, "AccessionNumber"), prefix]
    return Visit(
        identity=hashlib.sha256(json.dumps(declared).encode()).hexdigest(),
        place=None if study else path.parent,
        patient_id=patient_id,
        exam_id=study or prefix or path.parent.name,
        date=date,
        patient=patient,
    )


def _date(dataset: Dataset, keyword: str) -> str:
    return re.sub(r"^(\d{4})[.]?(\d\d)[.]?(\d\d)$", r"\1-\2-\3", text(dataset, keyword))


def _part(dataset: Dataset) -> str:
    """PS3.3 C.8.11.7.1.3. Spot and magnified views are partial by nature, and say NO."""
    if text(dataset, "PartialView") != "YES":
        return ""
    places = [text(item, "CodeMeaning") for item in values(dataset, "PartialViewCodeSequence")]
    return " ".join([*filter(None, places), "part"]).lower()


def _is_second_choice(dataset: Dataset) -> bool:
    """A screen capture or a magnified image is sometimes coded as a plain view."""
    factor = number(dataset, "EstimatedRadiographicMagnificationFactor") or 1.0
    return factor >= _MAGNIFIED or text(dataset, "SOPClassUID").startswith(
        uid.SecondaryCaptureImageStorage
    )


def _kind(dataset: Dataset) -> Kind:
    """The terms of ImageType are those of PS3.3 C.8.11.7.1.4."""
    image_type = text(dataset, "ImageType").upper()
    sop_class = text(dataset, "SOPClassUID")
    single_frame = (number(dataset, "NumberOfFrames") or 1) == 1
    if "GENERATED_2D" in image_type and single_frame:
        return Kind.SYNTHETIC
    if sop_class in _TOMOSYNTHESIS_CLASSES or not single_frame:
        return Kind.TOMOSYNTHESIS
    if re.search("TOMO_PROJ|TOMOSYNTHESIS", image_type):
        return Kind.TOMOSYNTHESIS
    if (
        sop_class == uid.DigitalMammographyXRayImageStorageForProcessing
        or text(dataset, "PresentationIntentType") == "FOR PROCESSING"
    ):
        return Kind.FOR_PROCESSING
    if re.search("SUBTRACTION|ADDITION|RECOMBINED", image_type):
        return Kind.CONTRAST
    if re.search("STEREO|SCOUT|PREFIRE|POSTFIRE|POSTBIOPSY|POSTMARKER", image_type):
        return Kind.BIOPSY
    return Kind.STANDARD


def _spacing(dataset: Dataset) -> Spacing | None:
    """PS3.3 10.7.1: PixelSpacing outranks the detector's only when it is marked as calibrated."""
    stated = numbers(frame_group(dataset, "PixelMeasuresSequence"), "PixelSpacing")
    detector = numbers(dataset, "ImagerPixelSpacing")
    factor = number(dataset, "EstimatedRadiographicMagnificationFactor") or 1.0
    calibrated = stated if text(dataset, "PixelSpacingCalibrationType") else []
    corrected = [millimetres / factor for millimetres in detector] if factor > 1 else []
    low, high = SPACING_RANGE_MM
    for pair, source in (
        (calibrated, SpacingSource.CALIBRATED),
        (corrected, SpacingSource.MAGNIFICATION_CORRECTED),
        (detector, SpacingSource.DETECTOR),
        (stated, SpacingSource.HEADER),
    ):
        if len(pair) == 2 and low <= min(pair) and max(pair) <= high:
            return Spacing(pair[0], pair[1], source)
    return _CBIS_SPACING if _CBIS_ID.fullmatch(text(dataset, "PatientID")) else None


def _acquired(dataset: Dataset) -> str:
    times = (
        text(dataset, "AcquisitionDateTime"),
        text(dataset, "AcquisitionDate") + text(dataset, "AcquisitionTime"),
        text(dataset, "ContentDate") + text(dataset, "ContentTime"),
    )
    return f"{max(times, key=lambda time: len(time) > 8)} {text(dataset, 'InstanceNumber'):0>12}"
