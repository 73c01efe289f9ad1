import openpyxl
import pytest

from mammoview.errors import TableError
from mammoview.tables import read_table, write_csv
from tests.helpers import read_csv

COLUMNS = ("exam_id", "size_mm")


def parsed(path):
    return [(row.text("exam_id"), row.decimal("size_mm")) for row in read_table(path, COLUMNS)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "exam_id,size_mm\n007,0.5\nMüller,1\n",
        "Exam ID;Size (mm)\r\n007;0,5\r\nMüller;1\r\n",
        "Sizes, 2027\n\nEXAM_ID\tSizeMm\n\t\n007\t 0.5 \n\nMüller\t1",
        'sep=,\nsize_mm, exam_id,\n"0,5", "007",\n1,Müller,\n',
    ],
)
def test_every_way_of_saving_reads_alike(tmp_path, text, encoding):
    (tmp_path / "table.csv").write_bytes(text.encode(encoding))
    assert parsed(tmp_path / "table.csv") == [("007", 0.5), ("Müller", 1)]


@pytest.mark.parametrize("name", ["亢碟傅城", "Лосо", "é"])
def test_utf8_is_never_taken_for_another_encoding(tmp_path, name):
    (tmp_path / "table.csv").write_text(f"exam_id,size_mm\n{name},1", "utf-8")
    assert parsed(tmp_path / "table.csv") == [(name, 1)]


def test_workbook(tmp_path):
    workbook = openpyxl.Workbook()
    sheet = workbook.create_sheet()
    for row in (["Sizes"], [], COLUMNS, ["007", 0.5], [12, None]):
        sheet.append(row)
    workbook.save(tmp_path / "table.xlsx")
    assert parsed(tmp_path / "table.xlsx") == [("007", 0.5), ("12", None)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"exam_id,size\n1,2", "no column named size_mm"),
        ("t.csv", b"exam_id,size_mm\n\n1,wide", "row 3, column size_mm: 'wide'"),
        ("t.csv", b"exam_id,size_mm\n1,inf", "not a number"),
        ("t.csv", b"exam_id,size_mm\n1,0,5", "row 2: more cells"),
        ("t.csv", b"exam_id,size_mm,Size mm\n1,2,3", "two columns named size_mm"),
        ("t.csv", b"", "no column named"),
        ("t.xlsx", b"not a workbook", "cannot be read"),
    ],
)
def test_a_bad_table_names_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(TableError, match=message):
        parsed(tmp_path / name)


def test_text_never_becomes_a_formula(tmp_path):
    cells = ["=1+1", "+1", "-1", "@x", 'a,"b"\nc', -1.5, None]
    write_csv(tmp_path / "out.csv", ["cell"], [{"cell": cell} for cell in cells])
    written = [row["cell"] for row in read_csv(tmp_path / "out.csv")]
    assert written == ["'=1+1", "'+1", "'-1", "'@x", 'a,"b"\nc', "-1.5", ""]


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(ValueError, match="unknown"):
        write_csv(tmp_path / "out.csv", ["cell"], [{"unknown": 1}])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
