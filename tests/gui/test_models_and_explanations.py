import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QFileDialog

from mammoview.exams.demo import demo_folders
from mammoview.exams.geometry import transform_points
from mammoview.exams.model import Slot
from mammoview.gui.painting import outline
from mammoview.scoring.card import Bundle
from mammoview.scoring.models import Models
from mammoview.scoring.result import MapKind
from tests.gui.driving import click, press, viewport, wait_until_idle
from tests.phantoms import write_exam


def test_findings_parts_and_links(qtbot, open_window):
    window = open_window(demo_folders()[1], ai=True)
    wait_until_idle(qtbot, window)
    finding = max(window.viewing.display.result.findings, key=lambda each: each.score)
    view = viewport(window, finding.slot)
    point = QPoint(
        *transform_points(view.file_to_screen, np.array(finding.peak)).astype(int).tolist()
    )
    assert any(outline(each, view.upright_to_screen, 1).contains(point) for each in view.figures)
    press(qtbot, window, "f")
    assert (view.figures, view.captions.ai.splitlines()[-1]) == ([], "Findings hidden")
    press(qtbot, window, "p")
    assert view.captions.ai.startswith("Grad-CAM, 25.6 mm patches")

    press(qtbot, window, "l")
    wait_until_idle(qtbot, window)
    assert view.captions.ai.startswith("Links: point at a breast")
    qtbot.mouseMove(view, point)
    qtbot.waitUntil(lambda: window.viewing.display.pointer is not None)
    mapped = [slot for slot in Slot if window.viewing.display.heatmap(slot, MapKind.LINKS)]
    assert mapped == [slot for slot in Slot if slot != finding.slot]
    assert view.captions.ai.startswith("Links: from the pointer")


@pytest.fixture
def bundle(models, tmp_path, monkeypatch):
    folder = shutil.copytree(models.transformer.folder, tmp_path / "bundle")
    Bundle(folder, models.transformer.card.changed(name="mine")).write_card()
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))
    return folder


def test_adding_and_choosing_a_bundle(qtbot, open_window, bundle, tmp_path):
    window = open_window(write_exam(tmp_path / "exam", slots=["LCC"]), ai=True)
    window.commands["Models…"].trigger()
    dialog = window.dialogs.models
    click(qtbot, dialog.add_button)
    wait_until_idle(qtbot, window)
    shutil.rmtree(bundle)
    assert "Transformer mine-" in dialog.cards.toPlainText()
    click(qtbot, dialog.use_button)
    wait_until_idle(qtbot, window)
    assert window.viewing.display.result.bundle_ids == Models.open().ids
    assert Models.open().transformer.card.name == "mine"
    assert "not calibrated together" in window.ai_panel.about.text()


def test_a_damaged_bundle_is_refused(qtbot, open_window, bundle):
    next(bundle.glob("*.safetensors")).write_bytes(b"damaged")
    window = open_window()
    window.commands["Models…"].trigger()
    click(qtbot, window.dialogs.models.add_button)
    wait_until_idle(qtbot, window)
    assert "is damaged" in window.dialogs.models.status.text()
    assert window.dialogs.models.choices["transformer"].count() == 1
