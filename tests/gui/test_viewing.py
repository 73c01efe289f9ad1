import os
import subprocess
import sys

import numpy as np
import pytest
from pydicom import uid
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QInputDialog, QLabel

from mammoview.exams.geometry import transform_points
from mammoview.gui.keys_dialog import KeysDialog
from mammoview.hanging.layout import Scale
from tests.gui.driving import drag, press, screen, titles, viewport, wait_until_idle, wheel
from tests.helpers import centre_of, shown
from tests.phantoms import MASS, breast, code, cut_short, write_dicom, write_exam, write_picture

Key, Button = Qt.Key, Qt.MouseButton


def walk_through(qtbot, window):
    """The viewports' titles at each press of the step key, once round."""
    seen = [" ".join(titles(window))]
    for _ in range(40):
        press(qtbot, window, ".")
        wait_until_idle(qtbot, window)
        if window.viewing.position == 0:
            break
        seen.append(" ".join(titles(window)))
    return seen


def choose(window, submenu, text):
    menu = window.commands[submenu].menu()
    menu.aboutToShow.emit()
    next(each for each in menu.actions() if each.text() == text).trigger()


def mass(view):
    return centre_of(screen(view)[100:-110, :, 1]) + np.array([0, 100])


def test_one_key_steps_through_the_protocol_with_a_prior(qtbot, open_window, tmp_path):
    for seed, date in enumerate(("20250304", "20230102", "20210102")):
        write_exam(tmp_path / str(seed), "A17", seed=seed, StudyDate=date)
    window = open_window(tmp_path)
    assert list(dict.fromkeys(walk_through(qtbot, window))) == [
        "RCC LCC RMLO LMLO",
        "RCC LCC",
        "RCC PRIOR 2023-01-02 RCC LCC LCC PRIOR 2023-01-02",
        "RMLO LMLO",
        "RMLO PRIOR 2023-01-02 RMLO LMLO LMLO PRIOR 2023-01-02",
        "RCC RMLO",
        "LCC LMLO",
        *("RCC", "LCC", "RMLO", "LMLO"),
    ]
    qtbot.mouseClick(window.step_bar, Button.LeftButton, pos=window.step_bar.tabRect(3).center())
    choose(window, "Prior", "2021-01-02")
    wait_until_idle(qtbot, window)
    prior = viewport(window, "LCC PRIOR 2021-01-02")
    assert np.array_equal(prior.pyramid.image.stored, breast("L", 21))
    assert prior.captions.ai == "AI not run on this image"


def test_extras_are_labelled_and_never_displace_a_standard_view(qtbot, open_window, tmp_path):
    write_exam(tmp_path, StudyInstanceUID="1.2.3", InstanceNumber=5)
    spot = code("399162004", ViewModifierCodeSequence=[code("399055006")])
    for name, attributes in {
        "earlier": {"InstanceNumber": 1},
        "spot": {"ViewCodeSequence": [spot]},
        "synthetic": {"ImageType": "DERIVED\\PRIMARY\\TOMOSYNTHESIS\\GENERATED_2D"},
        "raw": {"PresentationIntentType": "FOR PROCESSING"},
        "volume": {"SOPClassUID": uid.BreastTomosynthesisImageStorage},
        "tile": {"PartialView": "YES", "PartialViewCodeSequence": [code("1", meaning="Anterior")]},
    }.items():
        write_dicom(tmp_path / name, **{"InstanceNumber": 9} | attributes)
    window = open_window(tmp_path)
    standard = viewport(window, "LCC")
    assert standard.pyramid.image.source.path.name == "LCC.dcm"
    assert standard.captions.warning == "1 more LCC in this exam\nThis view has 1 more part"
    in_sequence = set(walk_through(qtbot, window))
    assert {"LCC #2", "LSCC", "LCC (synthetic 2D)", "LCC (anterior part)"} <= in_sequence
    tabs = [window.step_bar.tabText(n) for n in range(window.step_bar.count())]
    for title, part, text in (
        ("LCC (For Processing)", "warning", "not for diagnosis"),
        ("LCC (tomosynthesis)", "centre", "does not show or score tomosynthesis"),
    ):
        assert title not in in_sequence
        window.step_bar.tabBarClicked.emit(tabs.index(title))
        wait_until_idle(qtbot, window)
        assert text in getattr(viewport(window, title).captions, part)


def test_missing_and_damaged_views_say_so(qtbot, open_window, tmp_path):
    cut_short(write_exam(tmp_path, slots=["RCC", "LCC"]) / "RCC.dcm")
    window = open_window(tmp_path, ai=True)
    wait_until_idle(qtbot, window)
    assert viewport(window, "RMLO").captions.centre == "No RMLO view"
    assert "incomplete" in viewport(window, "RCC").captions.centre
    assert viewport(window, "LCC").captions.ai == "AI failed"
    assert "RCC.dcm" in window.ai_panel.warnings.text()


def test_zoom_and_pan_are_mirrored_and_a_right_drag_windows(qtbot, window):
    right, left = viewport(window, "RCC"), viewport(window, "LCC")
    start, (x, y) = screen(left), mass(left)
    wheel(left, (x, y), 6)
    assert screen(left).mean() > 1.5 * start.mean()
    assert mass(left) == pytest.approx((x, y), abs=5)
    drag(qtbot, left, (100, 300), (120, 330))
    assert mass(left) == pytest.approx((x + 20, y + 30), abs=5)
    assert mass(right) == pytest.approx((right.width() - x - 20, y + 30), abs=5)
    scrolled = screen(left)
    left._canvas = type(left._canvas)()
    assert np.abs(screen(left) - scrolled).max() <= 1, "a pan must equal a fresh drawing"
    press(qtbot, window, "=")
    assert np.array_equal(screen(left), start)
    drag(qtbot, left, (50, 300), (50, 200), Button.RightButton)
    assert screen(left).mean() > start.mean() + 10
    assert "adjusted" in left.captions.details


def test_the_vendor_s_curves_are_offered_by_name(qtbot, open_window, tmp_path):
    windows = {"WindowCenter": [2000, 1000], "WindowWidth": [4000, 1000]}
    window = open_window(
        write_dicom(tmp_path / "a", **windows, WindowCenterWidthExplanation=["NORMAL", "HARD"])
    )
    view = viewport(window, "LCC")
    before = screen(view).mean()
    choose(window, "Grey curve", "HARD")
    assert ("HARD" in view.captions.details, screen(view).mean() > before + 10) == (True, True)


def test_actual_pixels_on_any_screen(qtbot, window):
    qtbot.mouseDClick(viewport(window, "LCC"), Button.LeftButton)
    (view,) = window.light_box.viewports
    press(qtbot, window, "t")
    press(qtbot, window, "1")
    x, y = view.upright_to_screen[:2, 2].astype(int)
    expected = shown(view.pyramid.image)[100:400, :250]
    assert np.array_equal(screen(view)[y + 100 : y + 400, x : x + 250, 1], expected)


@pytest.mark.parametrize("factor", ["1.5", "2"])
def test_on_a_high_dpi_screen(factor):
    test = f"{__file__}::test_actual_pixels_on_any_screen"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", test]
    done = subprocess.run(
        command, env=os.environ | {"QT_SCALE_FACTOR": factor}, capture_output=True
    )
    assert done.returncode == 0, done.stdout


def test_true_size_follows_the_screen_s_measured_width(qtbot, window, monkeypatch):
    monkeypatch.setattr(
        QInputDialog, "getDouble", lambda *_: (window.screen().size().width() / 2, True)
    )
    window.commands["Calibrate true size…"].trigger()
    press(qtbot, window, "2")
    view = viewport(window, "LCC")
    assert (view.upright_to_screen[0, 0], view.captions.details[:9]) == (2, "True size")


def test_the_walk_goes_part_by_part_in_both_directions(qtbot, open_window, tmp_path):
    large = np.kron(breast(), np.ones((4, 4), np.uint16))
    window = open_window(write_dicom(tmp_path / "a", pixels=large, ImagerPixelSpacing=[0.1, 0.1]))
    press(qtbot, window, ",")
    view, count = viewport(window, "LCC"), 0
    assert window.light_box.framing.scale is Scale.ACTUAL
    while "part 1 of" not in view.captions.details and count < 40:
        press(qtbot, window, ",")
        count += 1
    assert f"part 1 of {count + 1}" in view.captions.details
    assert count >= 3


def test_the_loupe_enlarges_what_is_under_it(qtbot, window):
    view = viewport(window, "LCC")
    x, y = transform_points(view.file_to_screen, np.array(MASS)).round().astype(int).tolist()

    def bright_area():
        return (screen(view)[100:-110, :, 1] > 215).sum()

    plain = bright_area()
    press(qtbot, window, "z")
    qtbot.mouseMove(view, QPoint(x, y))
    assert bright_area() / plain == pytest.approx(3**2, rel=0.2)
    wheel(view, (x, y), 2)
    assert bright_area() / plain == pytest.approx((3 * 1.25**2) ** 2, rel=0.2)
    wheel(view, (x, y), -1, Qt.KeyboardModifier.ShiftModifier)
    assert view.loupe[0].size == 256


@pytest.mark.parametrize(
    ("attributes", "length", "unit"),
    [
        ({"ImagerPixelSpacing": [0.4, 0.3]}, 50, "mm, at detector"),
        (
            {"ImagerPixelSpacing": [0.8, 0.6], "EstimatedRadiographicMagnificationFactor": 2},
            50,
            "mm, corrected for magnification",
        ),
        ({"ImagerPixelSpacing": None}, 141, "px"),
    ],
)
def test_the_ruler(qtbot, open_window, tmp_path, attributes, length, unit):
    window = open_window(write_dicom(tmp_path / "a", **attributes))
    view = viewport(window, "LCC")
    press(qtbot, window, "r")
    drag(qtbot, view, *transform_points(view.file_to_screen, np.array([(50, 100), (150, 200)])))
    number, rest = view.figures[0].text.split(" ", 1)
    assert (float(number), rest) == (pytest.approx(length, rel=0.015), unit)


def test_one_key_hides_the_identity_everywhere(qtbot, open_window, tmp_path):
    window = open_window(
        write_exam(tmp_path, "X91", PatientName="Roe^Jo", PatientBirthDate="19600101")
    )

    def text():
        labels = [each.text() for each in window.findChildren(QLabel)]
        cell = window.worklist.table.model().index(0, 0).data()
        return repr(
            [
                labels,
                cell,
                window.windowTitle(),
                [each.captions for each in window.light_box.viewports],
            ]
        )

    assert all(word in text() for word in ("X91", "Roe", "1960"))
    press(qtbot, window, "o")
    assert not any(word in text() for word in ("X91", "Roe", "1960"))


def test_users_text_is_never_markup(window):
    assert window.heading.text().startswith("<b>0")
    showing = [each for each in window.findChildren(QLabel) if "<b>" in each.text()]
    assert {each.textFormat() for each in showing} == {Qt.TextFormat.PlainText}


def test_two_monitors_share_one_scale_and_split_the_breasts(qtbot, window):
    press(qtbot, window, ".")
    press(qtbot, window, ".")
    press(qtbot, window, Key.Key_F10)
    box = window.light_box
    (right,), (left,) = box.pane.viewports, box.second.viewports
    assert (right.captions.title, left.captions.title, left.window()) == ("RCC", "LCC", box.second)
    assert right.upright_to_screen[0, 0] == left.upright_to_screen[0, 0]
    assert transform_points(right.file_to_screen, np.array([360, 0]))[0] == pytest.approx(
        right.width(), abs=1
    )
    box.second.close()
    assert [each.captions.title for each in box.pane.viewports] == ["RCC", "LCC"]


def test_a_portrait_window_hangs_two_by_two(qtbot, window):
    window.resize(1100, 1400)
    qtbot.waitUntil(lambda: viewport(window, "RMLO").y() > 0)
    assert viewport(window, "RMLO").x() == 0


def test_full_screen_leaves_the_images_and_the_layout_is_remembered(
    qtbot, open_window, window, exams
):
    press(qtbot, window, "l", control=True)
    choose(window, "Hanging protocol", "short")
    press(qtbot, window, Key.Key_F11)
    assert not any(each.isVisible() for each in (window.toolbar, window.panel, window.worklist))
    press(qtbot, window, ".")
    assert titles(window) == ["RCC", "LCC"]
    assert window.close()
    again = open_window(exams)
    assert (again.worklist.isVisible(), again.panel.isVisible(), again.step_bar.count()) == (
        True,
        True,
        3,
    )


def test_every_key_is_unique_and_on_the_sheet(window):
    keyed = [action for action in window.commands.table if action.keys]
    assert len({action.keys for action in keyed}) == len(keyed)
    window.commands["Keys and mouse…"].trigger()
    sheet = {each.text() for each in window.findChild(KeysDialog).findChildren(QLabel)}
    assert {action.native_keys for action in keyed} <= sheet
    assert all(not window.commands[a.text].icon().pixmap(20).isNull() for a in keyed if a.icon)


def test_a_picture_s_spacing_can_be_set(qtbot, open_window, tmp_path, monkeypatch):
    window = open_window(write_picture(tmp_path / "L_CC.png", breast()))
    assert "0.500 mm, assumed" in viewport(window, "LCC").captions.details
    monkeypatch.setattr(QInputDialog, "getDouble", lambda *_, **__: (0.3, True))
    window.commands["Set pixel spacing…"].trigger()
    wait_until_idle(qtbot, window)
    assert "0.300 mm, set by user" in viewport(window, "LCC").captions.details
