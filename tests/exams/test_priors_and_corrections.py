import shutil

import numpy as np
import pytest

from mammoview import open_exams
from mammoview.exams.corrections import Assignment, Corrections, assignment_key
from mammoview.exams.model import Side
from mammoview.exams.patients import priors_of
from mammoview.exams.pixels import load_image
from tests.helpers import only_exam
from tests.phantoms import breast, write_dicom, write_exam, write_picture

HER = {"PatientID": "A17", "IssuerOfPatientID": "H", "PatientBirthDate": "19600101"}


@pytest.mark.parametrize(
    ("both", "earlier", "is_prior"),
    [
        ({}, {}, True),
        ({}, {"PatientName": "Maiden^Name"}, True),
        ({}, {"PatientID": "A18"}, False),
        ({}, {"IssuerOfPatientID": "G"}, False),
        ({}, {"PatientBirthDate": "19610101"}, False),
        ({}, {"StudyDate": "20260101"}, False),
        ({}, {"StudyDate": ""}, False),
        ({"PatientBirthDate": ""}, {"PatientName": "Other"}, False),
        *(
            ({"PatientID": each}, {}, False)
            for each in ("", "ANONYMOUS", "000000", "Unknown", "12345")
        ),
    ],
)
def test_priors(tmp_path, both, earlier, is_prior):
    now, before = (
        only_exam(
            write_exam(tmp_path / date, slots=["LCC"], **HER | {"StudyDate": date} | both | more)
        )
        for date, more in (("20250101", {}), ("20230101", earlier))
    )
    assert priors_of(now, [now, before]) == [before] * is_prior


def assigned(exam, name, *assignment, **more):
    (image,) = (each for each in exam.images if each.path.name == name)
    return {assignment_key(exam, image): Assignment(*assignment, made=name, **more)}


def test_an_assignment_takes_the_slot_and_can_be_undone(tmp_path):
    exam = only_exam(write_exam(tmp_path, SOPInstanceUID="1.1"))  # one UID on all four
    (fixed,) = Corrections(assigned(exam, "LCC.dcm", Side.RIGHT, "CC")).apply([exam])
    assert {slot: image.path.stem for slot, image in fixed.slots.items()} == {
        "RCC": "LCC",
        "RMLO": "RMLO",
        "LMLO": "LMLO",
    }
    assert Corrections().apply([fixed]) == (exam,)


def test_an_assignment_does_not_reach_another_patient_with_the_same_uid(tmp_path):
    one, other = (
        only_exam(write_dicom(tmp_path / name, PatientID=name, SOPInstanceUID="1.1"))
        for name in "ab"
    )
    assert Corrections(assigned(one, "a", Side.RIGHT, "MLO")).apply([other]) == (other,)


def test_unnamed_pictures_stay_apart_until_the_user_joins_them(tmp_path):
    for seed in range(3):
        write_picture(tmp_path / f"IMG{seed}.png", breast(seed=seed)[::-1])
    exams = open_exams(tmp_path).exams
    assert [(len(exam.images), exam.slots) for exam in exams] == [(1, {})] * 3
    corrections = Corrections(
        assigned(exams[0], "IMG0.png", Side.LEFT, "CC", exam_name="hers", upside_down=True)
        | assigned(exams[2], "IMG2.png", Side.RIGHT, "CC", exam_name="Hers")
    )
    joined, alone = corrections.apply(exams)
    assert (joined.exam_id, list(joined.slots), alone) == ("hers", ["RCC", "LCC"], exams[1])
    assert np.array_equal(load_image(joined.slots["LCC"]).stored, breast())
    assert set(Corrections().apply([joined, alone])) == set(exams)


def test_a_copied_file_is_no_repeat(tmp_path):
    shutil.copy(write_exam(tmp_path) / "LCC.dcm", tmp_path / "z.dcm")
    index = open_exams(tmp_path)
    assert (index.exams[0].extras, index.skipped[0].reason[:9]) == ((), "A copy of")
