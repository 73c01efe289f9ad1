import pytest
from pydicom import uid

from mammoview import open_exams
from tests.helpers import only_exam, only_image
from tests.phantoms import code, cut_short, write_dicom

NO_TEXT = {"ImageLaterality": None, "ViewPosition": None, "PatientOrientation": None}


def modified(value):
    return {"ViewCodeSequence": [code("399162004", ViewModifierCodeSequence=[code(value)])]}


@pytest.mark.parametrize(
    ("attributes", "label", "slot"),
    [
        ({"ImageLaterality": "R", "Laterality": "L"}, "RCC", "RCC"),
        ({"ImageLaterality": None, "Laterality": "R"}, "RCC", "RCC"),
        ({"ViewCodeSequence": [code("399368009")]}, "LMLO", "LMLO"),
        ({"ViewCodeSequence": [code("R-10226", "SRT")]}, "LMLO", "LMLO"),
        ({"ViewCodeSequence": [code("R-10224", "SNM3")]}, "LML", None),
        (NO_TEXT | {"AcquisitionDeviceProcessingDescription": "R MAMMOGRAPHY,MLO"}, "RMLO", "RMLO"),
        (NO_TEXT | {"SeriesDescription": "R CC"}, "RCC", "RCC"),
        ({"SeriesDescription": "R MLO"}, "LCC", "LCC"),
        ({"SeriesDescription": "L CC SPOT"}, "LSCC", None),
        ({"SeriesDescription": "L CC MAG", "ViewCodeSequence": [code("399162004")]}, "LMCC", None),
        ({"ImageType": "DERIVED\\PRIMARY\\TOMOSYNTHESIS"}, "LCC (tomosynthesis)", None),
        (NO_TEXT, "??", None),
        (modified("399209000"), "LCCID", None),
        (modified("R-102D6"), "LMCC", None),
        ({"Modality": "RG", "SOPClassUID": uid.SecondaryCaptureImageStorage}, "LCC", "LCC"),
        ({"PresentationIntentType": "FOR PROCESSING"}, "LCC (For Processing)", None),
        ({"NumberOfFrames": 40}, "LCC (tomosynthesis)", None),
        ({"ImageType": "DERIVED\\PRIMARY\\\\SUBTRACTION"}, "LCC (contrast-recombined)", None),
        ({"ImageType": "ORIGINAL\\PRIMARY\\STEREO_PLUS"}, "LCC (biopsy)", None),
    ],
)
def test_side_view_and_slot(tmp_path, attributes, label, slot):
    exam = only_exam(write_dicom(tmp_path / "image", **attributes))
    assert (exam.images[0].label, exam.slot_of(exam.images[0])) == (label, slot)


def test_the_header_outranks_the_file_name(tmp_path):
    image = only_image(write_dicom(tmp_path / "RMLO.dcm", "LCC"))
    assert (image.label, image.doubt) == ("LCC", "Check side: the file names both sides")
    assert not only_image(write_dicom(tmp_path / "LCC.dcm", "LCC")).doubt


def test_files_without_ids_are_told_apart_by_name(tmp_path):
    for name in ("p1_RCC", "p1_LCC", "p2_LMLO"):
        write_dicom(tmp_path / name, name[3:], PatientID=None, StudyInstanceUID=None)
    assert {exam.exam_id: len(exam.images) for exam in open_exams(tmp_path).exams} == {
        "p1": 2,
        "p2": 1,
    }


def test_a_view_without_its_pixels_stays_in_its_exam_as_damaged(tmp_path):
    assert "incomplete" in only_image(write_dicom(tmp_path / "image", PixelData=None)).damage


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({"ImagerPixelSpacing": [0.1, 0.2]}, (0.1, 0.2, "at detector")),
        (
            {"EstimatedRadiographicMagnificationFactor": 2},
            (0.2, 0.2, "corrected for magnification"),
        ),
        ({"EstimatedRadiographicMagnificationFactor": 0.1}, (0.4, 0.4, "at detector")),
        ({"PixelSpacing": [0.3, 0.3]}, (0.4, 0.4, "at detector")),
        (
            {"PixelSpacing": [0.3, 0.3], "PixelSpacingCalibrationType": "FIDUCIAL"},
            (0.3, 0.3, "calibrated"),
        ),
        ({"ImagerPixelSpacing": [0, 0]}, None),
    ],
)
def test_spacing(tmp_path, attributes, expected):
    spacing = only_image(write_dicom(tmp_path / "image", **attributes)).spacing
    assert (spacing and (spacing.row_mm, spacing.column_mm, spacing.source)) == expected


def test_the_latest_acquired_image_fills_the_slot(tmp_path):
    def at(time):
        return {"AcquisitionDate": "20200101", "AcquisitionTime": time}

    write_dicom(tmp_path / "a", **at("0900"))
    latest = write_dicom(tmp_path / "b", **at("0905"))
    write_dicom(tmp_path / "c", **at("0901"))
    write_dicom(tmp_path / "d", ImageType="DERIVED\\PRIMARY\\\\GENERATED_2D", **at("0910"))
    write_dicom(tmp_path / "e", **modified("399055006"), **at("0920"))
    write_dicom(tmp_path / "f", SOPClassUID=uid.SecondaryCaptureImageStorage, **at("0930"))
    write_dicom(tmp_path / "g", EstimatedRadiographicMagnificationFactor=1.8, **at("0940"))
    exam = only_exam(tmp_path)
    assert exam.slots["LCC"].path == latest
    assert len(exam.extras) == 6


@pytest.mark.parametrize(
    "difference",
    [
        {"PatientID": "other"},
        {"IssuerOfPatientID": "elsewhere"},
        {"PatientBirthDate": "19500101"},
        {"PatientName": "Other^Name"},
        {"StudyInstanceUID": "1.2.4"},
        {"StudyDate": "20200101"},
        {"AccessionNumber": "2"},
    ],
)
def test_two_patients_or_visits_never_join(tmp_path, difference):
    write_dicom(tmp_path / "a", "LCC")
    write_dicom(tmp_path / "b", "RCC", **difference)
    assert len({exam.exam_id for exam in open_exams(tmp_path).exams}) == 2


@pytest.mark.parametrize(("prefix", "exams"), [("Mass-Test_P_00173", 1), ("Site-Test_P_00173", 2)])
def test_only_the_cbis_pattern_joins_patient_ids(tmp_path, prefix, exams):
    write_dicom(tmp_path / "a", PatientID=f"{prefix}_LEFT_CC", StudyInstanceUID="1.1")
    write_dicom(tmp_path / "b", "RCC", PatientID=f"{prefix}_RIGHT_CC", StudyInstanceUID="1.2")
    assert len(open_exams(tmp_path).exams) == exams


@pytest.mark.parametrize(
    ("attributes", "reason", "failed"),
    [
        ({"Modality": "CT"}, "Not a mammogram", False),
        ({"PatientID": "Mass-Test_P_00173_LEFT_CC_1"}, "mask", False),
        ({"PixelData": None, "SOPClassUID": uid.SecondaryCaptureImageStorage}, "no pixel", False),
        ({"Rows": 60000, "Columns": 60000}, "megapixels", True),
    ],
)
def test_skipped_with_a_reason(tmp_path, attributes, reason, failed):
    write_dicom(tmp_path / "image", **attributes)
    (skipped,) = open_exams(tmp_path).skipped
    assert reason in skipped.reason
    assert skipped.failed is failed


@pytest.mark.parametrize("keep", [0, 0.0003, 0.0006, 0.001, 0.0015])
def test_a_file_cut_inside_its_header_is_a_failure(tmp_path, keep):
    cut_short(write_dicom(tmp_path / "image.dcm"), keep)
    assert [file.failed for file in open_exams(tmp_path).skipped] == [True]
