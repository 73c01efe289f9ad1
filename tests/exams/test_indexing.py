import shutil

import pytest
from pydicom.fileset import FileSet

from mammoview import open_exams
from tests.helpers import only_exam
from tests.phantoms import breast, dataset, write_dicom, write_exam, write_picture


def manifest(folder, *rows, header="exam_id,path,laterality,view"):
    path = folder / "list.csv"
    path.write_text("\n".join([header, *rows]))
    return path


def test_pictures_group_by_folder_and_by_the_rest_of_the_name(tmp_path):
    for name in ("a/1_L_CC", "a/1_R_CC", "a/2_L_CC", "b/1_R_MLO", "c/L-CC", "c/R-MLO"):
        write_picture(tmp_path / f"{name}.png", breast())
    found = {exam.exam_id: list(exam.slots) for exam in open_exams(tmp_path).exams}
    assert found == {"1": ["RCC", "LCC"], "2": ["LCC"], "1-2": ["RMLO"], "c": ["LCC", "RMLO"]}


def test_every_file_is_accounted_for_once(tmp_path):
    write_exam(tmp_path / "exam")
    for name in ("L_CC_Mask.png", "masks/1/L_CC.png", "holiday.png"):
        write_picture(tmp_path / name, breast())
    (tmp_path / "notes.txt").write_text("notes")
    files = sorted(path for path in tmp_path.rglob("*") if path.is_file())
    (tmp_path / "exam" / "loop").symlink_to(tmp_path)
    index = open_exams(tmp_path, tmp_path / "exam", tmp_path / "exam" / "LCC.dcm")
    placed = [image.path for exam in index.exams for image in exam.images]
    assert sorted(placed + [file.path for file in index.skipped]) == files
    assert not any(file.failed for file in index.skipped)
    unknown = [i.path.name for exam in index.exams for i in exam.images if i.needs_assignment]
    assert unknown == ["holiday.png"]


def test_a_file_without_preamble_or_extension(tmp_path):
    made = dataset("RMLO")
    del made.file_meta
    made.save_as(tmp_path / "IM1", implicit_vr=True, little_endian=True)
    assert list(only_exam(tmp_path).slots) == ["RMLO"]


def test_dicomdir(tmp_path):
    files = FileSet()
    required = {"StudyDate": "20200101", "StudyTime": "0900", "StudyID": "1", "SeriesNumber": 1}
    for slot in ("LCC", "RCC"):
        files.add(dataset(slot, SeriesInstanceUID="1.5", InstanceNumber=1, **required))
    files.write(tmp_path)
    assert list(only_exam(tmp_path / "DICOMDIR").slots) == ["RCC", "LCC"]
    assert not any(file.failed for file in open_exams(tmp_path).skipped)


@pytest.mark.filterwarnings("ignore:Invalid value")
def test_a_dicomdir_cannot_lead_out_of_its_folder(tmp_path):
    files = FileSet()
    required = {"StudyDate": "20200101", "StudyTime": "0900", "StudyID": "1", "SeriesNumber": 1}
    files.add(dataset(InstanceNumber=1, **required))
    files.write(tmp_path / "disc")
    (tmp_path / "disc" / "PT000000").rename(tmp_path / "OUTER")
    listing = tmp_path / "disc" / "DICOMDIR"
    listing.write_bytes(listing.read_bytes().replace(b"PT000000", b"..\\OUTER"))
    index = open_exams(listing)
    assert (index.exams, any(file.failed for file in index.skipped)) == ((), True)


def test_manifest(tmp_path):
    write_picture(tmp_path / "images" / "a.png", breast())
    absolute = write_picture(tmp_path / "b.png", breast("R"))
    header = "exam_id,path,laterality,view,patient_id,row_spacing_mm,column_spacing_mm"
    rows = ("007,images\\a.png,left,cc,1.10,0.3,0.2", f"007,{absolute},R,MLO,,,")
    exam = only_exam(manifest(tmp_path, *rows, header=header))
    assert (exam.exam_id, exam.patient_id, list(exam.slots)) == ("007", "1.10", ["LCC", "RMLO"])
    assert (exam.slots["LCC"].spacing.row_mm, exam.slots["LCC"].spacing.column_mm) == (0.3, 0.2)
    assert exam.slots["RMLO"].spacing is None


def test_a_folders_manifest_outranks_file_names(tmp_path):
    write_picture(tmp_path / "1_L_CC.png", breast())
    shutil.move(manifest(tmp_path, "listed,1_L_CC.png,L,MLO"), tmp_path / "manifest.csv")
    assert list(only_exam(tmp_path).slots) == ["LMLO"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["1,a.png,both,CC,p"], "row 2, column laterality"),
        (["1,a.png,L,top,p"], "row 2, column view"),
        (["1,a.png,L,not CC,p"], "row 2, column view"),
        (["1,a.png,L,RCC,p"], "contradicts"),
        ([",a.png,L,CC,p"], "row 2, column exam_id"),
        (["1,a.png,L,CC,p", "1,b.png,R,CC,q"], "two patients"),
        ([], "no images"),
    ],
)
def test_a_bad_manifest_names_the_cause(tmp_path, rows, message):
    index = open_exams(manifest(tmp_path, *rows, header="exam_id,path,laterality,view,patient_id"))
    assert not index.exams
    assert message in index.skipped[0].reason


def test_a_manifest_is_checked_against_headers(tmp_path):
    for name in "abcd":
        write_dicom(tmp_path / name, "LCC")
    rows = ("1,a,L,CC", "1,b,R,MLO", "1,c,L,MLO", "1,gone,R,CC", "1,d,L,AT")
    exam = only_exam(manifest(tmp_path, *rows))
    assert exam.slots["LCC"].damage == exam.slots["LCC"].doubt == ""
    assert "header says L" in exam.slots["RMLO"].damage
    assert "header says CC" in exam.slots["LMLO"].doubt
    assert "No such file" in exam.slots["RCC"].damage
    assert [image.label for image in exam.extras] == ["LAT"]


@pytest.mark.parametrize("difference", [{"PatientID": "other"}, {"PatientName": "Other"}])
def test_a_manifest_cannot_join_two_patients(tmp_path, difference):
    write_dicom(tmp_path / "a", "RCC", **difference)
    write_dicom(tmp_path / "b", "LCC")
    exam = only_exam(manifest(tmp_path, "1,a,R,CC", "1,b,L,CC"))
    assert ["different patients" in image.damage for image in exam.images] == [True, True]


def test_names_do_not_stand_in_for_a_faulty_manifest(tmp_path):
    write_picture(tmp_path / "1_L_CC.png", breast())
    shutil.move(manifest(tmp_path, "1,1_L_CC.png,X,CC"), tmp_path / "manifest.csv")
    index = open_exams(tmp_path)
    assert (index.exams, [file.failed for file in index.skipped]) == ((), [True, False])
