import pytest

from mammoview.errors import MammoViewError
from mammoview.hanging import shelf
from mammoview.hanging.protocols import protocol_files, read_protocol
from mammoview.hanging.steps import hang
from tests.helpers import only_exam
from tests.phantoms import write_dicom, write_exam


@pytest.mark.parametrize("portrait", [False, True])
@pytest.mark.parametrize("name", ["screening", "short"])
def test_right_breasts_hang_on_the_left_and_every_image_has_a_step(tmp_path, name, portrait):
    write_exam(tmp_path, StudyInstanceUID="1.2.3")
    for view in ("LML", "RXCCL", "LCC"):
        write_dicom(tmp_path / view, view)
    exam = only_exam(tmp_path)
    steps = hang(read_protocol(name), exam, exam, portrait)
    assert {image for step in steps if step.in_sequence for image in step.images} == set(
        exam.images
    )
    assert len(set(steps)) == len(steps)
    for row in (row for step in steps for row in step.rows):
        assert "".join(cell.side for cell in row) in ("R", "L", "RL", "RR", "LL", "RLRL", "RRLL")


def test_a_protocol_that_omits_a_view_still_shows_it(tmp_path):
    (tmp_path / "mine.toml").write_text('[[steps]]\nrows = [["rcc", " Lcc"]]')
    exam = only_exam(write_exam(tmp_path / "exam"))
    steps = hang(read_protocol(str(tmp_path / "mine.toml")), exam, None, False)
    assert [step.title for step in steps] == ["RCC LCC", "LMLO", "RMLO"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[[steps]]\nrows = [["RCX"]]', "'RCX' is not one of"),
        ('[[steps]]\nrows = [["RCC"], ["RCC", "LCC"]]', "equally long"),
        ('[[steps]]\nrow = [["RCC"]]', "steps.0.row"),
        ("[[steps]", "cannot be read as TOML"),
    ],
)
def test_a_faulty_protocol_names_the_cause(home, text, cause):
    (home / "hanging").mkdir(parents=True)
    (home / "hanging" / "mine.toml").write_text(text)
    assert "mine" in protocol_files()
    with pytest.raises(MammoViewError, match=cause):
        read_protocol("mine")


def test_the_shelf_keeps_to_its_budget(tmp_path, monkeypatch):
    monkeypatch.setattr(shelf, "BUDGET_BYTES", 1_000_000)
    images, kept = only_exam(write_exam(tmp_path)).images, shelf.Shelf()
    assert len(kept.load(images)) == 4
    assert len(kept.ready(images)) == 2
    assert shelf.within_budget(images) == [images[0]]
