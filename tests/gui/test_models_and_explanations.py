import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QFileDialog

from mammoview.exams.demo import demo_folders
from mammoview.exams.geometry import transform_points
from mammoview.scoring.card import Bundle
from mammoview.scoring.models import Models
from tests.gui.driving import click, press, wait_until_idle
from tests.phantoms import write_exam


def test_findings_parts_and_links(qtbot, open_window):
    window = open_window(demo_folders()[1])
    wait_until_idle(qtbot, window)
    box, display = window.light_box, window.review.display
    finding = max(display.result.findings, key=lambda each: each.score)
    viewport, image = box.viewports[finding.slot], display.loaded.images[finding.slot]
    to_screen = box.framing.upright_to_screen(image, viewport.device_size) @ image.file_to_upright
    point = QPoint(
        *transform_points(to_screen, np.array(finding.peak)).round().astype(int).tolist()
    )
    assert viewport.outlines[0][0].containsPoint(point, Qt.FillRule.OddEvenFill)
    assert viewport.rect().contains(viewport.label_area(*viewport.outlines[0]))
    press(qtbot, window, "f")
    assert (viewport.outlines, viewport.captions.ai) == ([], "Grad-CAM\nFindings hidden")
    press(qtbot, window, "p")
    assert viewport.captions.ai.startswith("Grad-CAM, 25.6 mm patches")

    press(qtbot, window, "l")
    wait_until_idle(qtbot, window)
    assert viewport.captions.ai.startswith("Links: point at a breast")
    qtbot.mouseMove(viewport.viewport(), point)
    qtbot.waitUntil(lambda: window.review.display.pointer is not None)
    shown = [slot for slot, each in box.viewports.items() if each.overlay.isVisible()]
    assert shown == [slot for slot in box.viewports if slot != finding.slot]


@pytest.fixture
def bundle(models, tmp_path, monkeypatch):
    folder = shutil.copytree(models.transformer.folder, tmp_path / "bundle")
    Bundle(folder, models.transformer.card.changed(name="mine")).write_card()
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))
    return folder


def test_adding_and_choosing_a_bundle(qtbot, open_window, bundle, tmp_path):
    window = open_window(write_exam(tmp_path / "exam", slots=["LCC"]))
    window.commands["Models…"].trigger()
    dialog = window.models_dialog
    click(qtbot, dialog.add_button)
    wait_until_idle(qtbot, window)
    shutil.rmtree(bundle)
    assert "Transformer mine-" in dialog.cards.toPlainText()
    click(qtbot, dialog.use_button)
    wait_until_idle(qtbot, window)
    assert window.review.display.result.bundle_ids == Models.open().ids
    assert Models.open().transformer.card.name == "mine"
    assert "not calibrated together" in window.ai_panel.about.text()


def test_a_damaged_bundle_is_refused(qtbot, open_window, bundle):
    next(bundle.glob("*.safetensors")).write_bytes(b"damaged")
    window = open_window()
    window.commands["Models…"].trigger()
    click(qtbot, window.models_dialog.add_button)
    wait_until_idle(qtbot, window)
    assert "is damaged" in window.models_dialog.status.text()
    assert window.models_dialog.choices["transformer"].count() == 1
