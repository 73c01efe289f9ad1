import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mammoview.exams.geometry import inverse, transform_points
from mammoview.exams.model import Side
from mammoview.hanging.layout import Framing, Tone
from mammoview.hanging.overlay import overlay_levels, shows_on_breast
from mammoview.hanging.sampling import Pyramid
from mammoview.scoring.card import Preprocessing
from mammoview.scoring.preprocessing import crop_to_breast, prepare
from mammoview.scoring.result import Heatmap
from tests.helpers import centre_of, load
from tests.phantoms import breast, write_dicom

SIZE = (300, 500)


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    """Stored upright, mirrored, and on their side with oblong pixels."""
    folder = tmp_path_factory.mktemp("images")
    large = np.kron(breast("L"), np.ones((4, 4), np.uint16))[:-1, :-1]
    oblong = {"PatientOrientation": "F\\A", "ImagerPixelSpacing": [0.3, 0.45]}
    return [
        load(write_dicom(folder / "a", "LCC", large, ImagerPixelSpacing=[0.1, 0.1])),
        load(write_dicom(folder / "b", "RCC", breast("L"), PatientOrientation="A\\L")),
        load(write_dicom(folder / "c", "RMLO", breast("L").T, **oblong)),
    ]


def test_chest_walls_meet_at_one_scale(images):
    framing = Framing.fitting(images)
    left, right = (framing.upright_to_screen(image, SIZE) for image in images[::2])
    assert transform_points(left, np.zeros(2))[0] == 0
    assert transform_points(right, np.array(images[2].size_mm))[0] == pytest.approx(SIZE[0])
    assert left[0, 0] == left[1, 1] == right[0, 0]
    for image in images:
        corners = np.array([(0, 0), image.size_mm])
        on_screen = transform_points(framing.upright_to_screen(image, SIZE), corners)
        assert on_screen == pytest.approx(np.clip(on_screen, 0, SIZE))


@given(
    st.integers(0, 2),
    st.floats(1, 9),
    st.sampled_from([{"pixel_size_um": 250}, {"square_px": 224}]),
)
def test_a_map_lies_on_the_anatomy_at_every_zoom(images, which, zoom, size):
    image, framing = images[which], Framing.fitting(images)
    mass_mm = transform_points(image.pixels_to_upright, centre_of(image.stored))
    point = transform_points(framing.upright_to_screen(image, SIZE), mass_mm)
    framing = framing.zoomed(zoom, *point, image.source.laterality, SIZE)
    pyramid = Pyramid(image)
    sample = pyramid.sample(framing.upright_to_screen(image, SIZE), SIZE)
    # The network's own input serves as the map, so its bright spot must land on the mass.
    prepared = prepare(crop_to_breast(image), Preprocessing(**size))
    heatmap = Heatmap(prepared.pixels, prepared.to_file)
    levels = overlay_levels(heatmap, prepared.pixels.max(), image, sample)
    expected = transform_points(sample.upright_to_sample, mass_mm)
    tolerance_px = max(0.6, 0.2 * framing.pixels_per_mm(SIZE))
    assert centre_of(levels) == pytest.approx(expected, abs=tolerance_px)
    assert centre_of(sample.stored) == pytest.approx(expected, abs=tolerance_px)


def test_a_weak_map_is_not_stretched(images):
    image = images[0]
    sample = Pyramid(image).sample(Framing.fitting(images).upright_to_screen(image, SIZE), SIZE)
    levels = overlay_levels(Heatmap(np.ones((2, 2), np.float32), np.eye(3)), 5.0, image, sample)
    assert levels.max() == 51
    assert levels[0, -1] == 0


@pytest.mark.parametrize(("cell", "expected"), [((5, 1), True), ((0, 6), False)])
def test_a_map_that_lies_in_the_air_is_known_to_be_blank(images, cell, expected):
    values = np.zeros((10, 7), np.float32)
    values[cell] = 1
    assert shows_on_breast(Heatmap(values, np.diag([200.0, 200, 1])), 1, images[0]) is expected


@pytest.mark.parametrize("which", [0, 1])
def test_zoom_keeps_the_point_under_the_cursor(images, which):
    image, point = images[which], np.array([120.0, 230.0])
    before = Framing.fitting(images).zoomed(2, 150, 250, Side.LEFT, SIZE)
    after = before.zoomed(3, *point, image.source.laterality, SIZE)
    places = [
        transform_points(inverse(each.upright_to_screen(image, SIZE)), point)
        for each in (before, after)
    ]
    assert places[0] == pytest.approx(places[1])


def test_panning_is_mirrored(images):
    before = Framing.fitting(images).zoomed(4, 150, 250, Side.LEFT, SIZE)
    after = before.panned(20, 10, Side.LEFT, SIZE)
    left, right = (
        (after.upright_to_screen(image, SIZE) - before.upright_to_screen(image, SIZE))[:2, 2]
        for image in images[:2]
    )
    assert (*left, *right) == pytest.approx((20, 10, -20, 10))


@pytest.mark.parametrize("offset", range(5))
def test_one_bright_pixel_survives_zooming_out(tmp_path, offset):
    pixels = np.full((1500, 1100), 100, np.uint16)
    pixels[700 + offset, 500 + offset] = 4095
    image = load(write_dicom(tmp_path / "image", pixels=pixels))
    pyramid = Pyramid(image)
    sample = pyramid.sample(Framing.fitting([image]).upright_to_screen(image, SIZE), SIZE)
    picture = pyramid.shown(sample, Tone())
    assert picture.max() > picture.min() + 3
