import numpy as np
import pydicom
import pytest
from pydicom.pixels import apply_voi

from mammoview import open_exams
from mammoview.exams.loading import load_exam
from tests.helpers import load, only_image, shown


def assert_chest_walls_meet(loaded):
    for slot, image in loaded.all_images().items():
        picture = shown(image)[::8, ::8]
        left, right = (half.mean() for half in np.array_split(picture, 2, axis=1))
        assert (right > left) == (slot.side == "R"), image.source.path


def test_demo_exams(demo_exams):
    assert [each.exam.patient_id for each in demo_exams] == ["P_00173", "P_00820"]
    for loaded in demo_exams:
        assert list(loaded.images) == ["RCC", "LCC", "RMLO", "LMLO"]
        spacing = loaded.images["RCC"].spacing
        assert (spacing.row_mm, spacing.source) == (0.05, "assumed")
        assert_chest_walls_meet(loaded)


@pytest.mark.parametrize(
    ("folder", "exams", "views"),
    [("mini-ddsm", 24, 4), ("nyu-four-view-8bit", 1, 4), ("nyu-cc-pairs-16bit", 2, 2)],
)
def test_exported_exams(data, folder, exams, views):
    index = open_exams(data / "exams" / folder)
    assert [len(exam.images) for exam in index.exams] == [views] * exams
    assert not any(file.failed for file in index.skipped)
    for exam in index.exams:
        assert_chest_walls_meet(load_exam(exam))


def test_a_vendors_table_and_sigmoid_agree(data):
    path = data / "exams" / "ge-sigmoid" / "rmlo.dcm"
    image = load(path)
    names = [curve.name for curve in image.grey.curves]
    assert names == ["NORMAL table", "HARDER table", "SOFTER table", "NORMAL", "HARDER", "SOFTER"]
    assert np.abs(shown(image) - shown(image, preset=3)).max() <= 1
    expected = apply_voi(image.stored, pydicom.dcmread(path)) / 4095 * 255
    assert np.abs(shown(image) - expected).max() <= 0.51


def test_vendor_headers(data):
    index = open_exams(data / "exams" / "vendor-headers")
    labels = sorted(image.label for exam in index.exams for image in exam.images)
    assert labels == ["LCC", "LCC", "LCC (For Processing)", "LCC (For Processing)"]
    (hologic,) = (file for file in index.skipped if file.path.suffix == ".dcm")
    assert "no pixel data" in hologic.reason


@pytest.mark.parametrize(
    ("name", "millimetres"),
    [("mg_imager_spacing_only.dcm", 0.5 / 1.5), ("mg_pixel_and_imager_spacing.dcm", 0.25)],
)
def test_measurement_patterns(data, name, millimetres):
    spacing = only_image(data / "exams" / "pixel-spacing" / name).spacing
    assert spacing.row_mm == pytest.approx(millimetres)
