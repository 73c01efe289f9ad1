import itertools
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import replace

import numpy as np
import pydicom
import pytest

from mammoview import open_exams
from mammoview.errors import MammoViewError
from mammoview.exams.blinded_copies import orientation_of, write_blinded_copy
from mammoview.exams.pixels import load_image
from mammoview.jobs.job import Job
from mammoview.jobs.study_exchange import write_packages
from mammoview.store.records import Draft
from mammoview.studies.coordinator import Coordinator
from mammoview.studies.session import Session
from tests.helpers import load, shown
from tests.phantoms import breast, write_dicom, write_picture
from tests.studies.making import ANSWER, SECRETS, create, read, sign_in, write_table


def copy_of(image, path):
    write_blinded_copy(image, path)
    as_copy = {"path": path, "is_dicom": True, "stamp": None, "upside_down": False}
    return load_image(replace(image.source, **as_copy, patient_orientation=orientation_of(image)))


@pytest.mark.parametrize("slot", ["RCC", "LMLO"])
@pytest.mark.parametrize(
    ("across", "down", "turned"), list(itertools.product("AP", ("FL", "HR"), (0, 1)))
)
def test_a_copy_hangs_and_looks_as_its_source_does(tmp_path, slot, across, down, turned):
    grey = {"PhotometricInterpretation": "MONOCHROME1", "PixelRepresentation": 1, "RescaleSlope": 2}
    window = {"WindowCenter": 100, "WindowWidth": 3000, "VOILUTFunction": "SIGMOID"}
    orientation = [across, down][:: 1 - 2 * turned]
    image = load(
        write_dicom(
            tmp_path / "a",
            slot,
            breast().astype(np.int16) - 900,
            PatientOrientation=orientation,
            **grey,
            **window,
        )
    )
    copy = copy_of(image, tmp_path / "copy")
    assert np.array_equal(shown(copy), shown(image))
    assert np.array_equal(copy.file_to_upright, image.file_to_upright)


def test_a_copy_keeps_a_vendor_s_curves(data, tmp_path):
    image = load(data / "exams" / "ge-sigmoid" / "rmlo.dcm")
    copy = copy_of(image, tmp_path / "copy")
    assert [each.name for each in copy.grey.curves] == [each.name for each in image.grey.curves]
    for preset in range(6):
        assert np.abs(copy.grey.table(preset) - image.grey.table(preset)).max() < 1e-4


def test_a_package_holds_no_identity_truth_path_or_other_reader(cases, tmp_path):
    made = pydicom.dcmread(cases / "truthful1" / "LCC.dcm")
    made.update(
        {"WindowCenter": 2000, "WindowWidth": 4000, "WindowCenterWidthExplanation": "Secret"}
    )
    made.private_block(0x0011, "Vendor", create=True).add_new(1, "LO", "Secret")
    made.save_as(cases / "truthful1" / "LCC.dcm")
    created = create(cases, design="unaided", readers=["Ann", "Bartholomew"], lesions="lesions.csv")
    (package,) = write_packages(created.coordinator, ["Ann"], tmp_path, Job())
    content = package.read_bytes()
    for word in (
        *SECRETS[:-1],
        str(cases),
        "1.2.3.1\0",
        "Bartholomew",
        "malignant",
        "corners",
        "0.71",
        "seed",
        created.passwords["Ann"],
    ):
        assert word.encode() not in content, word
    assert len({each.date_time for each in zipfile.ZipFile(package).infolist()}) == 1


def test_the_ordinary_viewer_and_batches_refuse_a_study_s_images(cases, tmp_path):
    study = create(cases).coordinator.study
    assert open_exams(study.folder).exams == ()
    row = ("1", next(study.images.iterdir()), "L", "CC")
    (exam,) = open_exams(
        write_table(tmp_path / "m.csv", ("exam_id", "path", "laterality", "view"), row)
    ).exams
    with pytest.raises(MammoViewError, match="only that study shows"):
        load_image(exam.images[0])


def test_nobody_gets_in_with_another_s_password(cases):
    created = create(cases)
    study = created.coordinator.study
    for attempt in (lambda word: Session(study, "Bo", word), lambda word: Coordinator(study, word)):
        with pytest.raises(MammoViewError, match="password is wrong"):
            attempt(created.passwords["Ann"])
    assert created.passwords["Ann"].encode() not in study.database.path.read_bytes()
    Session(study, "Ann", created.coordinator.reset_password("Ann"))
    with pytest.raises(MammoViewError, match="password is wrong"):
        sign_in(created)


def test_the_ai_comes_only_after_the_unaided_answer_is_locked(cases):

    created = create(cases)
    session = sign_in(created)
    assert session.turn().ai is None
    (first,) = read(session, 1)
    second = sign_in(created).turn()
    assert (second.task.case, second.ai.scores.left, second.start.decision) == (
        first.task.case,
        0.71,
        ANSWER,
    )
    with pytest.raises(MammoViewError, match="has been answered"):
        session.answer(first, Draft(replace(ANSWER, score=99)))
    with closing(sqlite3.connect(created.coordinator.study.database.path)) as connection:
        for statement in (
            "UPDATE study_answers SET seconds = 1",
            "DELETE FROM study_events",
            "UPDATE study_documents SET content = '1'",
        ):
            with pytest.raises(sqlite3.IntegrityError):
                connection.execute(statement)


def test_pictures_must_be_checked_and_can_be_masked(tmp_path):
    for name in "ab":
        write_picture(tmp_path / name / "R_CC.png", breast())  # stored mirrored
    before = (tmp_path / "a" / "R_CC.png").read_bytes()
    write_table(tmp_path / "truth.csv", ("exam_id", "truth"), ("a", 1), ("b", 0))
    created = create(tmp_path, design="unaided", ai={})
    coordinator = created.coordinator
    for attempt in (
        lambda: sign_in(created),
        lambda: write_packages(coordinator, None, tmp_path, Job()),
    ):
        with pytest.raises(MammoViewError, match="check"):
            attempt()
    image, _ = coordinator.images_to_check()
    coordinator.mask(image, np.array([(285.0, 15), (345, 30)]))
    coordinator.confirm_images()
    expected = breast()
    expected[20:28, 290:340] = 0
    assert np.array_equal(load_image(image).stored, expected[:, ::-1])
    assert (tmp_path / "a" / "R_CC.png").read_bytes() == before
    read(sign_in(created), 1, lambda _: replace(ANSWER, birads_left=None))
    with pytest.raises(MammoViewError, match="locked"):
        coordinator.mask(image, np.array([(0.0, 0), (9, 9)]))
