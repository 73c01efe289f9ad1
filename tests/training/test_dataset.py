import pytest

from mammoview.errors import TableError
from mammoview.training.dataset import read_dataset
from tests.phantoms import breast, write_picture


def manifest(folder, rows):
    """Rows of patient, split and label."""
    lines = ["exam_id,path,laterality,view,patient_id,split,malignant"]
    for number, row in enumerate(rows):
        write_picture(folder / f"{number}.png", breast()[::10, ::10] + number)
        lines.append(f"{number},{number}.png,L,CC,{','.join(row)}")
    (folder / "manifest.csv").write_text("\n".join(lines))
    return folder / "manifest.csv"


def patients(dataset):
    return {split: {case.patient_id for case in cases} for split, cases in dataset.splits.items()}


def test_validation_patients_come_whole_from_training_and_do_not_depend_on_order(tmp_path):
    rows = [(f"p{number % 30}", "Train", "1") for number in range(60)] + [("held", "TEST", "0")]
    split = patients(read_dataset(manifest(tmp_path, rows), None, 0.3))
    assert split["test"] == {"held"}
    assert 4 <= len(split["validation"]) <= 14
    assert len(split["train"]) + len(split["validation"]) == 30
    assert patients(read_dataset(manifest(tmp_path, rows[::-1]), None, 0.3)) == split


def test_a_test_patient_is_dropped_from_training(tmp_path):
    rows = [("a", "test", "1"), ("a", "train", "1"), ("b", "train", "0"), ("c", "val", "0")]
    dataset = read_dataset(manifest(tmp_path, rows), None, 0.99)
    assert patients(dataset) == {"train": {"b"}, "validation": {"c"}, "test": {"a"}}
    assert (dataset.dropped_patients, len(dataset.splits["test"])) == (("a",), 1)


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
        read_dataset(manifest(tmp_path, [row]), None, 0.2)


def test_one_image_under_two_patients_is_refused(tmp_path):
    path = manifest(tmp_path, [("a", "train", "1"), ("b", "test", "1")])
    (tmp_path / "1.png").write_bytes((tmp_path / "0.png").read_bytes())
    with pytest.raises(TableError, match="also listed for patient a"):
        read_dataset(path, None, 0.2)
