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
)
from mammoview.exams.dicom_file import number, numbers, read_dataset, text, values
from mammoview.exams.grouping import Visit
from mammoview.exams.model import SPACING_RANGE_MM, Image, Kind, Side, Spacing, SpacingSource
from mammoview.exams.views import MODIFIER_BY_CODE, SIDE_BY_WORD, VIEW_BY_CODE, describe

# CBIS-DDSM gives each view its own patient id and study. A final number marks a mask or a crop.
_CBIS_ID = re.compile(r"(?:Mass|Calc)-(?:Training|Test)_(P_\d{5})_(?:LEFT|RIGHT)_(?:CC|MLO)(_\d+)?")
_CBIS_SPACING = Spacing(0.05, 0.05, SpacingSource.ASSUMED)
# Mammograms also arrive as plain radiographs and screen captures.
_SOMETIMES_MAMMOGRAPHY = frozenset({"", "RG", "CR", "DX", "OT", "SC"})
_FREE_TEXT = ("AcquisitionDeviceProcessingDescription", "SeriesDescription", "ProtocolName")
_TOMOSYNTHESIS_CLASSES = frozenset(
    {
        uid.BreastTomosynthesisImageStorage,
        uid.BreastProjectionXRayImageStorageForPresentation,
        uid.BreastProjectionXRayImageStorageForProcessing,
    }
)


def read_header(path: Path, listed: bool = False) -> tuple[Visit, Image]:
    """`listed` says that a manifest gives side and view, so the file's name is no evidence."""
    with reporting_damage(), path.open("rb") as file:
        dataset = read_dataset(file, header_only=True)
        has_more = bool(file.read(1))
        _check_is_image(dataset, has_more)
        check_size(dataset.Rows, dataset.Columns)
        visit = _visit(dataset, path)
        side, view, modifiers = _position(dataset, "" if listed else path.stem)
        _check_is_mammogram(dataset, has_view=listed or view is not None)
        kind = _kind(dataset)
        if kind is not Kind.TOMOSYNTHESIS:
            check_file_size(path)
        instance = text(dataset, "SOPInstanceUID")
        return visit, Image(
            path,
            is_dicom=True,
            laterality=side,
            view=view,
            modifiers=modifiers,
            kind=kind,
            spacing=_spacing(dataset),
            patient_orientation=tuple(map(str.upper, values(dataset, "PatientOrientation"))),
            acquired=_acquired(dataset),
            fingerprint=instance or sampled_fingerprint(path),
        )


def _check_is_image(dataset: Dataset, has_more: bool) -> None:
    """`has_more` says whether anything follows the header."""
    deflated = dataset.file_meta.TransferSyntaxUID == uid.DeflatedExplicitVRLittleEndian
    if "Rows" in dataset and (has_more or deflated):
        return
    sop_class = dataset.get("SOPClassUID") or dataset.file_meta.get("MediaStorageSOPClassUID")
    # Hologic keeps projections in private elements of a secondary capture that has Rows.
    pixels_due = "Mammography X-Ray Image" if "Rows" in dataset else "Image Storage"
    if not sop_class or pixels_due in sop_class.name:
        raise ImageError("The file is incomplete: it ends before its pixel data.")
    raise NotAMammogramError(f"A DICOM object with no pixel data ({sop_class.name}).")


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
        return Visit(f"CBIS-DDSM {cbis[1]}", patient_id=cbis[1], exam_id=cbis[1])
    name = " ".join(text(dataset, "PatientName").replace("^", " ").split())
    date = text(dataset, "StudyDate")
    # Anonymisers can leave one id or one study UID on several patients, so all of these must match.
    declared = [
        patient_id,
        text(dataset, "IssuerOfPatientID"),
        text(dataset, "PatientBirthDate"),
        name.casefold(),
        study or date,
    ]
    return Visit(
        identity=hashlib.sha256(json.dumps(declared).encode()).hexdigest(),
        place="" if study else str(path.parent),
        patient_id=patient_id,
        exam_id=study or path.parent.name,
        patient_name=name,
        date=re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", date),
    )


def _position(dataset: Dataset, file_name: str) -> tuple[Side | None, str | None, tuple[str, ...]]:
    """Side, view and modifiers: codes first, then free text, and the file's name last."""
    patient_id = text(dataset, "PatientID")
    texts = [
        text(dataset, "ViewPosition"),
        patient_id if _CBIS_ID.fullmatch(patient_id) else "",
        *(text(dataset, keyword) for keyword in _FREE_TEXT),
        text(dataset, "PatientOrientation")
        if len(values(dataset, "PatientOrientation")) == 1
        else "",
        file_name,
    ]
    described = [describe(line) for line in texts if line]
    naming_a_view = [each for each in described if each.view]
    side = _coded_side(dataset)
    if side is None:
        side = next((each.side for each in naming_a_view if each.side), None)
    for code in values(dataset, "ViewCodeSequence")[:1]:
        modifiers = tuple(
            MODIFIER_BY_CODE.get(text(item, "CodeValue"), f" {text(item, 'CodeMeaning')}")
            for item in values(code, "ViewModifierCodeSequence")
        )
        view = VIEW_BY_CODE.get(text(code, "CodeValue")) or describe(text(code, "CodeMeaning")).view
        if view:
            return side, view, modifiers
    if not naming_a_view:
        return side, None, ()
    view = naming_a_view[0].view
    # ViewPosition has no room for a modifier, so a description of the same view may add one.
    return side, view, max((each.modifiers for each in naming_a_view if each.view == view), key=len)


def _coded_side(dataset: Dataset) -> Side | None:
    stated = [text(dataset, key) for key in ("ImageLaterality", "Laterality", "FrameLaterality")]
    stated += [text(item, "FrameLaterality") for item in _shared(dataset, "FrameAnatomySequence")]
    return next(
        (SIDE_BY_WORD[word.lower()] for word in stated if word.lower() in SIDE_BY_WORD), None
    )


def _shared(dataset: Dataset, keyword: str) -> list[Dataset]:
    groups = values(dataset, "SharedFunctionalGroupsSequence")
    return [item for group in groups for item in values(group, keyword)]


def _kind(dataset: Dataset) -> Kind:
    """The terms of ImageType are those of PS3.3 C.8.11.7.1.4."""
    image_type = text(dataset, "ImageType").upper()
    sop_class = text(dataset, "SOPClassUID")
    single_frame = (number(dataset, "NumberOfFrames") or 1) == 1
    if "GENERATED_2D" in image_type and single_frame:
        return Kind.SYNTHETIC
    if sop_class in _TOMOSYNTHESIS_CLASSES or not single_frame or "TOMO_PROJ" in image_type:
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
    stated, detector = numbers(dataset, "PixelSpacing"), numbers(dataset, "ImagerPixelSpacing")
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
