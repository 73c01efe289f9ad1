import itertools

import imagecodecs
import numpy as np
import PIL.Image
import pydicom
import pytest
from pydicom.pixels import apply_windowing

from mammoview import open_exams
from mammoview.errors import ImageError
from mammoview.exams.geometry import transform_points
from mammoview.exams.orientation import Basis
from mammoview.exams.pixels import load_image
from tests.helpers import centre_of, load, shown
from tests.phantoms import (
    SPACING_MM,
    UPRIGHT,
    breast,
    cut_short,
    save,
    write_dicom,
    write_picture,
)

OPPOSITE = str.maketrans("APLRHF", "PARLFH")
PICTURE = np.rint(breast() / 4095 * 255)


@pytest.mark.parametrize("slot", UPRIGHT)
@pytest.mark.parametrize("turn", list(itertools.product([False, True], repeat=3)))
def test_all_eight_orientations_hang_alike(tmp_path, slot, turn):
    pixels, (across, down) = breast(slot[0]), UPRIGHT[slot].split("\\")
    spacing = [0.4, 0.3]
    if turn[0]:
        pixels, across = pixels[:, ::-1], across.translate(OPPOSITE)
    if turn[1]:
        pixels, down = pixels[::-1], down.translate(OPPOSITE)
    if turn[2]:
        pixels, across, down, spacing = pixels.T, down, across, spacing[::-1]
    header = {"PatientOrientation": [across, down], "ImagerPixelSpacing": spacing}
    image = load(write_dicom(tmp_path / "image", slot, pixels, **header))
    assert np.array_equal(image.stored, breast(slot[0]))
    assert image.orientation.basis is Basis.HEADER
    mass_mm = transform_points(image.file_to_upright, centre_of(pixels))
    assert mass_mm == pytest.approx(centre_of(breast(slot[0])) * (0.3, 0.4))


@pytest.mark.parametrize(
    ("orientation", "upside_down"), [("P\\FL", False), ("P\\HR", True), ("P\\LF", False)]
)
def test_oblique_orientation(tmp_path, orientation, upside_down):
    pixels = breast("R")[::-1] if upside_down else breast("R")
    image = load(write_dicom(tmp_path / "image", "RMLO", pixels, PatientOrientation=orientation))
    assert np.array_equal(image.stored, breast("R"))


@pytest.mark.parametrize("side", "LR")
@pytest.mark.parametrize("lay", [np.asarray, np.fliplr, np.rot90, lambda each: np.rot90(each, -1)])
def test_without_a_header_the_chest_wall_is_found(tmp_path, side, lay):
    image = load(write_picture(tmp_path / f"{side}_CC.png", lay(breast(side))))
    assert np.array_equal(image.stored, breast(side))
    assert image.orientation.basis is Basis.PIXELS
    assert image.size_mm[1] == pytest.approx(240)


def test_a_header_that_the_pixels_contradict_is_flagged(tmp_path):
    image = load(write_dicom(tmp_path / "image", "LCC", breast("R")))
    assert image.orientation.basis is Basis.CONTRADICTED


@pytest.mark.parametrize("fog", [0, 400])
def test_the_outline_leaves_out_labels_and_film_edges(tmp_path, fog):
    pixels = np.maximum(breast(), fog)
    pixels[:6] = pixels[:, -6:] = 4095
    image = load(write_dicom(tmp_path / "image", pixels=pixels))
    rows, columns = np.nonzero(image.breast)
    scale = image.size_mm[1] / len(image.breast) / SPACING_MM
    assert columns.max() * scale == pytest.approx(230, abs=10)
    assert (rows.min() * scale, rows.max() * scale) == pytest.approx((60, 440), abs=10)


@pytest.mark.parametrize("function", ["LINEAR", "LINEAR_EXACT", "SIGMOID"])
def test_windows_match_pydicom(tmp_path, function):
    path = write_dicom(
        tmp_path / "image", WindowCenter=1800, WindowWidth=40, VOILUTFunction=function
    )
    image, expected = load(path), apply_windowing(breast(), pydicom.dcmread(path)) / 4095
    assert image.grey.table()[image.stored] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("pixels", "attributes"),
    [
        (4095 - breast(), {"PhotometricInterpretation": "MONOCHROME1"}),
        (
            4095 - breast(),
            {"PhotometricInterpretation": "MONOCHROME1", "PresentationLUTShape": "INVERSE"},
        ),
        (breast().astype(np.int16) - 2048, {"PixelRepresentation": 1, "RescaleIntercept": 2048}),
        (4095 - breast(), {"RescaleSlope": -1, "RescaleIntercept": 4095}),
        (breast() | 0x8000, {}),
    ],
)
@pytest.mark.parametrize("window", [{}, {"WindowCenter": 2048, "WindowWidth": 4096}])
def test_the_same_anatomy_gives_the_same_picture(tmp_path, pixels, attributes, window):
    image = load(write_dicom(tmp_path / "image", pixels=pixels, **attributes, **window))
    assert np.abs(shown(image) - PICTURE).max() <= 1


def test_rle_matches_pydicom(demo_exams):
    image = demo_exams[0].images["LCC"]
    expected = image.orientation.turn.apply(pydicom.dcmread(image.source.path).pixel_array)
    assert np.array_equal(image.stored, expected)


@pytest.mark.parametrize("tone", [{}, {"invert": True}, {"brightness": 0.9, "contrast": 0.3}])
def test_padding_stays_black(tmp_path, tone):
    pixels = breast()
    pixels[pixels == 0] = 12
    path = write_dicom(tmp_path / "image", pixels=pixels)
    made = pydicom.dcmread(path)
    made.add_new("PixelPaddingValue", "US", 30)
    made.add_new("PixelPaddingRangeLimit", "US", 0)
    picture = shown(load(save(made, path)), **tone)
    assert picture[pixels == 12].max() == 0 < picture[pixels > 30].mean()


@pytest.mark.parametrize("photometric", ["MONOCHROME1", "MONOCHROME2"])
def test_brighter_is_brighter_for_either_sign(tmp_path, photometric):
    image = load(write_dicom(tmp_path / "image", PhotometricInterpretation=photometric))
    assert shown(image, brightness=0.2).mean() > shown(image).mean()


@pytest.mark.parametrize(
    ("suffix", "pixels"),
    [
        (".png", breast()),
        (".png", np.rint(breast() * (65535 / 4095)).astype(np.uint16)),
        (".png", np.dstack([breast()] * 3)),
        (".png", PICTURE.astype(np.uint8)),
        (".TIF", breast()),
        (".pgm", breast()),
        (".jpg", np.dstack([PICTURE.astype(np.uint8)] * 3)),
    ],
)
def test_exported_pictures_look_alike(tmp_path, suffix, pixels):
    difference = np.abs(shown(load(write_picture(tmp_path / f"L_CC{suffix}", pixels))) - PICTURE)
    assert difference.mean() < 0.5


@pytest.mark.parametrize(("pixels", "white"), [(breast(), 4095), (PICTURE.astype(np.uint8), 255)])
def test_white_is_zero_tiff(tmp_path, pixels, white):
    (tmp_path / "L_CC.tif").write_bytes(imagecodecs.tiff_encode(white - pixels, photometric=0))
    assert np.abs(shown(load(tmp_path)) - PICTURE).max() <= 1


def test_a_jpeg_is_turned_by_its_exif_tag(tmp_path):
    exif = PIL.Image.Exif()
    exif[0x0112] = 3
    PIL.Image.fromarray(np.rot90(PICTURE.astype(np.uint8), 2)).save(
        tmp_path / "L_CC.jpg", exif=exif
    )
    assert np.abs(shown(load(tmp_path)) - PICTURE).mean() < 1


@pytest.mark.parametrize("name", ["L_CC.png", "L_CC.jpg", "L_CC.tif", "L_CC.pgm", "L_CC.dcm"])
def test_a_truncated_file_is_an_error(tmp_path, name):
    path = tmp_path / name
    cut_short(write_dicom(path) if "dcm" in name else write_picture(path, PICTURE.astype(np.uint8)))
    with pytest.raises(ImageError, match=name):
        load(path)


def test_an_enhanced_object_keeps_its_spacing_and_window_in_groups(tmp_path):
    def items(**attributes):
        item = pydicom.Dataset()
        item.update(attributes)
        return [item]

    groups = items(
        PixelMeasuresSequence=items(PixelSpacing=[0.3, 0.3]),
        FrameVOILUTSequence=items(WindowCenter=900, WindowWidth=500),
    )
    image = load(
        write_dicom(tmp_path / "a", ImagerPixelSpacing=None, SharedFunctionalGroupsSequence=groups)
    )
    assert (image.spacing.row_mm, image.grey.curves[0].centre) == (0.3, 900)


def test_a_blank_image_is_an_error(tmp_path):
    with pytest.raises(ImageError, match="blank"):
        load(write_dicom(tmp_path / "image", pixels=np.zeros((50, 40), np.uint16)))


@pytest.mark.filterwarnings("ignore")
def test_mutated_headers_give_an_image_or_a_reason(tmp_path):
    path = write_dicom(tmp_path / "image.dcm", pixels=breast()[::8, ::8], SOPInstanceUID="1.2")
    sound, random, outcomes = (
        np.frombuffer(path.read_bytes(), np.uint8),
        np.random.default_rng(0),
        set(),
    )
    for _ in range(300):
        mutated = sound.copy()
        mutated[random.integers(132, 620, 2)] = random.integers(0, 256, 2)
        path.write_bytes(mutated.tobytes())
        index = open_exams(path)
        try:
            outcomes.add(
                "skipped" if index.skipped else load_image(index.exams[0].images[0]) and "shown"
            )
        except ImageError:
            outcomes.add("refused")
    assert outcomes == {"skipped", "shown", "refused"}
