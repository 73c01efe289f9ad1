import json
import subprocess
import sys

import cv2
import numpy as np
import pytest

from tests.helpers import read_csv, run
from tests.phantoms import breast, cut_short, write_dicom, write_exam, write_picture


def test_inspect(tmp_path, capsys):
    write_exam(tmp_path, slots=["RCC", "RML"])
    (tmp_path / "notes").write_text("notes")
    assert run("inspect", tmp_path, "--json") == 0
    listing = json.loads(capsys.readouterr().out)
    ((exam,), (skipped,)) = listing["exams"], listing["skipped"]
    assert (exam["exam_id"], exam["patient_id"]) == ("1.2.3.0", "patient")
    assert [(each["laterality"], each["view"], each["slot"]) for each in exam["images"]] == [
        ("R", "CC", "RCC"),
        ("R", "ML", None),
    ]
    assert skipped["path"] == str(tmp_path / "notes")
    (tmp_path / "L_CC.png").write_text("not a picture")
    assert run("inspect", tmp_path) == 1
    assert "L_CC.png: The file is damaged" in capsys.readouterr().out


def test_render(tmp_path):
    negative = {"PhotometricInterpretation": "MONOCHROME1", "PatientOrientation": "A\\L"}
    write_dicom(tmp_path / "in" / "a", "RCC", 4095 - breast("L"), **negative)
    assert run("render", tmp_path / "in", "--out", tmp_path / "out") == 0
    picture = cv2.imread(str(tmp_path / "out" / "1.2.3" / "RCC.png"), cv2.IMREAD_UNCHANGED)
    assert picture.dtype == np.uint8
    assert np.abs(picture - breast("R") / 4095 * 255).max() <= 0.51
    cut_short(write_dicom(tmp_path / "in" / "b", "LCC"))
    (tmp_path / "out" / "1.2.3" / "LMLO.png").write_text("left by another exam")
    assert run("render", tmp_path / "in", "--out", tmp_path / "out") == 1
    assert [path.name for path in (tmp_path / "out").rglob("*.png")] == ["RCC.png"]


def test_score(tmp_path, capsys):
    picture, out = write_picture(tmp_path / "7_L_CC.png", breast()), tmp_path / "out.csv"
    assert run("score", picture, "--out", out, "--pixel-spacing", "0,4") == 0
    (row,) = read_csv(out)
    assert list(row)[:9] == [
        *("exam_id", "patient_id", "status", "reason"),
        *("score", "left", "right", "transformer", "multipatch"),
    ]
    assert (row["exam_id"], row["status"], row["spacing"]) == ("7", "ok", "set by user")
    assert run("score", cut_short(picture), "--out", out) == 1
    assert capsys.readouterr().out == ""


def test_models(capsys):
    assert run("models", "--json") == 0
    cards = json.loads(capsys.readouterr().out)
    assert cards["multipatch"]["pixel_size_um"] == 250
    assert cards["transformer"]["training"]["data"]["licence"] == "CC BY 3.0"


@pytest.mark.parametrize(
    "words", [["score", "."], ["inspect", "no such folder"], ["scroe"], ["models", "--wrong"]]
)
def test_a_wrong_call_exits_with_2(words):
    with pytest.raises(SystemExit) as raised:
        run(*words)
    assert raised.value.code == 2


def test_the_window_and_the_command_line_start_without_torch():
    script = (
        "import sys, mammoview.cli.main, mammoview.cli.window, mammoview.cli.scoring;"
        "from PySide6.QtWidgets import QApplication;"
        "from mammoview.gui.window import MainWindow, Models;"
        "application = QApplication([]); MainWindow(Models.open()).show();"
        "print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
