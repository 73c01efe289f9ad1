import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mammoview.exams.geometry import inverse, transform_points
from mammoview.exams.grey import look_up
from mammoview.exams.model import Side
from mammoview.hanging.layout import Framing, Scale
from mammoview.hanging.overlay import overlay_levels
from mammoview.hanging.sampling import Pyramid
from mammoview.hanging.tone import Tone
from mammoview.hanging.walk import walk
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


def anchor(point, image):
    from_wall = SIZE[0] - point[0] if image.source.laterality is Side.RIGHT else point[0]
    return from_wall, point[1] - SIZE[1] / 2


def test_chest_walls_meet_at_one_scale(images):
    framing = Framing().around(images, SIZE)
    left, right = (framing.upright_to_screen(image, SIZE) for image in images[::2])
    assert transform_points(left, np.zeros(2))[0] == 0
    assert transform_points(right, np.array(images[2].size_mm))[0] == pytest.approx(
        SIZE[0], abs=0.5
    )
    assert left[0, 0] == left[1, 1] == right[0, 0]
    for image in images:
        corners = np.array([(0, 0), image.size_mm])
        on_screen = transform_points(framing.upright_to_screen(image, SIZE), corners)
        assert on_screen == pytest.approx(np.clip(on_screen, 0, SIZE), abs=0.5)


@given(
    st.integers(0, 2),
    st.floats(1, 9),
    st.sampled_from([{"pixel_size_um": 250}, {"square_px": 224}]),
)
def test_a_map_lies_on_the_anatomy_at_every_zoom(images, which, zoom, size):
    image, framing = images[which], Framing().around(images, SIZE)
    mass_mm = transform_points(image.pixels_to_upright, centre_of(image.stored))
    point = transform_points(framing.upright_to_screen(image, SIZE), mass_mm)
    framing = framing.zoomed(zoom, *anchor(point, image))
    pyramid = Pyramid(image)
    sample = pyramid.sample(framing.upright_to_screen(image, SIZE), SIZE)
    # The network's own input serves as the map, so its bright spot must land on the mass.
    prepared = prepare(crop_to_breast(image), Preprocessing(**size))
    heatmap = Heatmap(prepared.pixels, prepared.to_file)
    levels = overlay_levels(heatmap, prepared.pixels.max(), image)
    map_mm = transform_points(image.breast_to_upright, centre_of(levels))
    assert map_mm == pytest.approx(mass_mm, abs=0.3)
    expected = transform_points(framing.upright_to_screen(image, SIZE), mass_mm) - sample.corner
    tolerance_px = max(0.6, 0.2 * framing.pixels_per_mm)
    assert centre_of(sample.stored) == pytest.approx(expected, abs=tolerance_px)


def test_a_weak_map_is_not_stretched_and_air_is_clear(images):
    levels = overlay_levels(Heatmap(np.ones((2, 2), np.float32), np.eye(3)), 5.0, images[0])
    assert (levels.max(), levels[0, -1]) == (51, 0)


@pytest.mark.parametrize("which", [0, 1])
def test_zoom_keeps_the_point_under_the_cursor(images, which):
    image, point = images[which], np.array([120.0, 230.0])
    before = Framing().around(images, SIZE).zoomed(2, 150, 0)
    after = before.zoomed(3, *anchor(point, image))
    places = [
        transform_points(inverse(each.upright_to_screen(image, SIZE)), point)
        for each in (before, after)
    ]
    assert places[0] == pytest.approx(places[1], abs=0.3)


def test_panning_is_mirrored(images):
    before = Framing().around(images, SIZE).zoomed(4, 150, 0)
    after = before.panned(20, 10, Side.LEFT)
    left, right = (
        (after.upright_to_screen(image, SIZE) - before.upright_to_screen(image, SIZE))[:2, 2]
        for image in images[:2]
    )
    assert (*left, *right) == pytest.approx((20, 10, -20, 10))


@pytest.mark.parametrize("zoom", [1, 1.3, 1.9, 2.5, 3.2, 3.6])
def test_zooming_out_keeps_every_pixel_s_share_of_brightness(tmp_path, zoom):
    """Lone bright pixels at every phase of the screen's grid stand for calcifications."""
    pixels = np.zeros((1500, 1100), np.uint16)
    pixels[700:820:23, 20:280:23] = 4095
    image = load(write_dicom(tmp_path / "image", pixels=pixels, PatientOrientation="A\\R"))
    framing = Framing().around([image], SIZE).zoomed(zoom, 0, 0)
    sample = Pyramid(image).sample(framing.upright_to_screen(image, SIZE), SIZE)
    count, spots = cv2.connectedComponents((sample.stored > 0).astype(np.uint8))
    sums = np.bincount(spots.ravel(), sample.stored.ravel())[1:]
    assert count - 1 == np.count_nonzero(pixels)
    even = 4095 * (framing.pixels_per_mm * 0.4) ** 2
    assert sums == pytest.approx(even, rel=0.45)
    assert look_up(Tone().table(image.grey), sample.stored).max() > 3


@pytest.mark.parametrize("which", [0, 1])
def test_actual_pixels_are_the_stored_pixels(images, which):
    image = images[which]
    framing = Framing().around(images[:2], SIZE).rescaled(Scale.ACTUAL, 37.3, 11.7)
    to_screen = framing.upright_to_screen(image, SIZE)
    sample = Pyramid(image).sample(to_screen, SIZE)
    x, y = (np.array(sample.corner) - to_screen[:2, 2]).astype(int)
    rows, columns = sample.stored.shape
    assert np.array_equal(sample.stored, image.stored[y : y + rows, x : x + columns])


@given(st.integers(150, 900), st.integers(150, 900))
def test_the_walk_shows_all_of_both_breasts(images, width, height):
    size, parts = (width, height), walk(images, Framing().around(images, (width, height)))
    for image in images:
        tissue = np.argwhere(image.stored[::7, ::7] > 0)[:, ::-1] * 7 + 0.5
        places = transform_points(image.pixels_to_upright, tissue)
        places = places[places[:, 1] > 0.1 * image.size_mm[1]]  # below the film's label
        on_screen = [
            transform_points(each.upright_to_screen(image, size), places) for each in parts
        ]
        assert np.any([((p >= 0) & (p <= size)).all(1) for p in on_screen], axis=0).all()
    assert {each.scale for each in parts} == {Scale.ACTUAL}
