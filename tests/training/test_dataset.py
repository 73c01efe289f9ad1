import shutil

import numpy as np
import pytest

from mammoview.errors import TableError
from mammoview.training.cases import Lesion
from mammoview.training.dataset import Dataset
from tests.phantoms import breast, write_dicom, write_picture


def manifest(folder, rows):
    """Rows of patient, split and label."""
    lines = ["exam_id,path,laterality,view,patient_id,split,malignant"]
    for number, row in enumerate(rows):
        write_picture(folder / f"{number}.png", breast()[::10, ::10] + number)
        lines.append(f"{number},{number}.png,L,CC,{','.join(row)}")
    (folder / "manifest.csv").write_text("\n".join(lines))
    return folder / "manifest.csv"


def patients(dataset, share=0.99):
    return {
        split: {case.patient_id for case in cases} for split, cases in dataset.splits(share).items()
    }


def test_validation_patients_come_whole_from_training_and_do_not_depend_on_order(tmp_path):
    rows = [(f"p{number % 30}", "Train", "1") for number in range(60)] + [("held", "TEST", "0")]
    split = patients(Dataset.read(manifest(tmp_path, rows)), 0.3)
    assert split["test"] == {"held"}
    assert 4 <= len(split["validation"]) <= 14
    assert len(split["train"]) + len(split["validation"]) == 30
    assert patients(Dataset.read(manifest(tmp_path, rows[::-1])), 0.3) == split


def test_a_test_patient_is_dropped_from_training(tmp_path):
    rows = [("a", "test", "1"), ("a", "train", "1"), ("b", "train", "0"), ("c", "val", "0")]
    dataset = Dataset.read(manifest(tmp_path, rows))
    assert patients(dataset) == {"train": {"b"}, "validation": {"c"}, "test": {"a"}}
    assert (dataset.dropped_patients, len(dataset.splits(0.99)["test"])) == (("a",), 1)


@pytest.mark.parametrize(
    ("row", "column"),
    [
        (("", "train", "1"), "patient_id"),
        (("a", "tset", "1"), "split"),
        (("a", "", ""), "malignant"),
    ],
)
def test_a_bad_cell_is_named(tmp_path, row, column):
    with pytest.raises(TableError, match=f"row 2, column {column}"):
        Dataset.read(manifest(tmp_path, [row]))


def test_one_image_under_two_patients_is_refused(tmp_path):
    path = manifest(tmp_path, [("a", "train", "1"), ("b", "test", "1")])
    (tmp_path / "1.png").write_bytes((tmp_path / "0.png").read_bytes())
    with pytest.raises(TableError, match="also listed for patient a"):
        Dataset.read(path)


def box_mask(shape, *boxes):
    mask = np.zeros(shape, np.uint16)
    for x, y, width, height in boxes:
        mask[y : y + height, x : x + width] = 255
    return mask


def test_masks_become_boxes(tmp_path):
    write_picture(
        tmp_path / "mask.png",
        box_mask((240, 180), (10, 20, 30, 40), (100, 100, 10, 10), (1, 1, 1, 1)),
    )
    lines = ["exam_id,path,laterality,view,patient_id,malignant,mask_path,mask_reliable,findings"]
    for n, rest in enumerate(["1,spiculated mass", "1,oedema", "0,mass"]):
        lines.append(
            f"{n},{write_picture(tmp_path / f'{n}.png', breast(seed=n))},L,CC,{n},1,mask.png,{rest}"
        )
    (tmp_path / "manifest.csv").write_text("\n".join(lines))
    mass, oedema, unreliable = (case for _, case in Dataset.read(tmp_path / "manifest.csv").listed)
    assert mass.lesions == (
        Lesion((20, 40, 60, 80), "mass", True),
        Lesion((200, 200, 20, 20), "other", True),
    )
    assert [lesion.patch_class for lesion in oedema.lesions] == [None, None]
    assert (unreliable.lesions, unreliable.fully_boxed) == ((), False)


def test_the_cbis_ddsm_archive(tmp_path):
    """As the archive has it: renamed inner folders, a crop beside each mask, stray line breaks."""
    header = "patient_id,abnormality type,pathology,image file path,ROI mask file path\n"
    for collection, table, patient, kind, pathology, box in (
        (
            "Mass-Training",
            "mass_case_description_train",
            "P_00001",
            "mass",
            "BENIGN",
            (10, 20, 30, 40),
        ),
        (
            "Calc-Training",
            "calc_case_description_train",
            "P_00001",
            "calcification",
            "MALIGNANT",
            (50, 60, 7, 8),
        ),
        ("Mass-Training", "mass_case_description_train", "P_00002", "mass", "BENIGN", (1, 2, 3, 4)),
        (
            "Calc-Test",
            "calc_case_description_test",
            "P_00002",
            "calcification",
            "BENIGN_WITHOUT_CALLBACK",
            (1, 2, 3, 4),
        ),
    ):
        name, bare = (
            f"{collection}_{patient}_LEFT_MLO",
            {"ViewPosition": None, "ImagerPixelSpacing": None},
        )
        images = tmp_path / "manifest-1" / "CBIS-DDSM"
        write_dicom(images / name / "study" / "full" / "1-1.dcm", "LMLO", PatientID=name, **bare)
        for file, pixels in (
            ("1-1.dcm", breast()[200:260, :50]),
            ("1-2.dcm", box_mask((480, 360), box)),
        ):
            write_dicom(
                images / f"{name}_1" / "study" / "roi" / file,
                "LMLO",
                pixels,
                PatientID=f"{name}_1",
                **bare,
            )
        path = tmp_path / f"{table}_set.csv"
        row = f'{patient},{kind},{pathology},{name}/1/2/0.dcm,"{name}_1/1/2/1.dcm\n"\n'
        path.write_text((path.read_text() if path.exists() else header) + row)
    dataset = Dataset.read(tmp_path)
    cases = dict(dataset.listed)
    assert (len(dataset.listed), dataset.dropped_patients) == (2, ("P_00002",))
    assert (cases["train"].slot, cases["train"].malignant, cases["test"].malignant) == (
        "LMLO",
        True,
        False,
    )
    assert set(cases["train"].lesions) == {
        Lesion((10, 20, 30, 40), "mass", False),
        Lesion((50, 60, 7, 8), "calcification", True),
    }
    assert {lesion.kind for lesion in cases["test"].lesions} == {"mass", "calcification"}
    assert cases["train"].image.spacing.row_mm == 0.05


def test_the_official_tables_name_the_columns_that_are_read(data, tmp_path):
    shutil.copytree(data / "training" / "cbis-ddsm-mass" / "official-csv", tmp_path / "archive")
    with pytest.raises(TableError, match="no DICOM file in a folder Calc-Test_P_00038_LEFT_CC"):
        Dataset.read(tmp_path / "archive")
