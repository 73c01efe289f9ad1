import pytest

from mammoview.analysis.data import Assignment, Lesion, Read
from mammoview.analysis.files import read_ratings
from mammoview.analysis.run import analyze
from mammoview.errors import TableError
from mammoview.tables import write_xlsx

TABLE = """reader,modality,case,truth,rating
Zoë,film,007,1,2.5
Zoë,film,7,1,4
Zoë,film,1.10,0,-1.5
Zoë,film,1.1,0,3
"""
READS = [
    Read("Zoë", "film", *read)
    for read in (("007", True, 2.5), ("7", True, 4), ("1.10", False, -1.5), ("1.1", False, 3))
]
MARKS = "reader,modality,case,lesion,rating\nA,x,1,0,2\nA,x,2,1,5\nA,x,2,0,7\n"
LESIONS = "case,lesion,weight\n1,0,0\n2,1,0\n2,2,0\n3,0,0\n"


@pytest.fixture
def read(tmp_path):
    def saved(text, encoding="utf-8", lesions=None, **options):
        (tmp_path / "ratings.csv").write_bytes(text.encode(encoding))
        if lesions:
            (tmp_path / "truth.csv").write_text(lesions)
        return read_ratings(tmp_path / "ratings.csv", **options)

    return saved


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        TABLE.replace(",", ";").replace(".5", ",5").replace("\n", "\r\n"),
        TABLE.replace(",", "\t"),
        "Pilot, spring\n\n" + TABLE.replace("\n", "\n,,,,\n\n"),
        TABLE.replace("reader,modality,case,truth,rating", "Reader ID,TREATMENT,Case,Truth,Score"),
        TABLE.replace("Zoë,film,7,1", "ZOË,Film,7,Malignant"),
    ],
)
def test_tables_as_people_save_them(read, text, encoding):
    assert read(text, encoding).reads == READS


def test_an_accent_may_be_typed_in_either_unicode_form(read):
    assert read(TABLE.replace("Zoë,film,7", "Zoe\N{COMBINING DIAERESIS},film,7")).reads == READS


def test_a_workbook_keeps_ids_and_formulas_as_text(tmp_path):
    rows = [line.split(",") for line in TABLE.replace("Zoë", "=1+1").splitlines()]
    write_xlsx(tmp_path / "ratings.xlsx", {"Notes": [["Pilot"]], "Ratings": rows})
    reads = read_ratings(tmp_path / "ratings.xlsx").reads
    assert [(each.reader, each.case) for each in reads] == [("=1+1", each.case) for each in READS]


def test_optional_columns_and_chosen_rows(read):
    text = "study,reader,modality,case,truth,rating,Patient ID,recall,seconds\n"
    text += "a,A,x,1,1,5,P,yes,12.5\nb,A,x,1,1,2,P,0,\n"
    assert read(text, where={"Study": "A"}).reads == [Read("A", "x", "1", True, 5, "P", True, 12.5)]
    with pytest.raises(TableError, match=r"row 3.*study=b"):
        read(text)
    with pytest.raises(TableError, match="no row where study is c"):
        read(text, where={"study": "c"})


def test_an_empty_rating_is_a_missing_read(read):
    analysis = analyze(read(TABLE + "Zoë,film,9,0,\n"))
    assert analysis.design.missing == [Assignment("Zoë", "film", "9")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE.replace("-1.5", "high"), "row 4, column rating: 'high' is not a number"),
        (TABLE.replace("rating", "Score").replace("2.5", "inf"), "row 2, column Score"),
        (TABLE.replace("007,1", "007,2"), "row 2, column truth"),
        (TABLE.replace("007,1", "007,"), "row 2, column truth"),
        (TABLE.replace("Zoë,film,7", ",film,7"), "row 3, column reader"),
        (TABLE + "Zoë,film,7,1,4\n", "row 6, column case: row 3 has the same"),
        (TABLE + "Max,film,7,0,4\n", "row 6, column truth: case 7 has 1 in row 3"),
        (TABLE.replace("truth", "label"), "no column named truth"),
        (TABLE.splitlines()[0], "no ratings"),
        ("BEGIN DATA:\n-1,1,truth,0\nA,2,x,5\n", "row 3, column case: case 2 has no truth"),
        ("BEGIN DATA:\n-1,1,truth,0\n-1,1,truth,1\n", "row 3.*another truth"),
        (MARKS, "need a table of case, lesion and weight"),
    ],
)
def test_a_fault_is_reported_with_its_place(read, text, message):
    with pytest.raises(TableError, match=message):
        read(text)


def test_an_imrmc_file(read):
    data = read("Pilot\nN0:1\nN1:1\nBEGIN DATA:\n-1,07,truth,1\n-1,8,truth,0\nA,07,x,5\n")
    assert data.reads == [Read("A", "x", "07", True, 5)]
    assert data.notes == ["Cases that nobody read: 8."]


def test_marks_give_each_read_its_highest_rating(read):
    data = read(MARKS, lesions=LESIONS)
    assert [(each.truth, each.rating) for each in data.reads] == [(0, 2), (1, 7), (0, 1)]
    assert data.lesions == [Lesion("2", "1"), Lesion("2", "2")]


@pytest.mark.parametrize(
    ("marks", "lesions", "message"),
    [
        (MARKS + "A,x,1,1,2\n", LESIONS, "row 5, column lesion"),
        (MARKS + "A,x,4,0,2\n", LESIONS, "row 5, column case"),
        (MARKS, LESIONS + "1,1,1\n", "truth.csv, row 6.*contradicts row 2"),
        (MARKS, LESIONS.replace("2,1,0", "2,1,1"), "truth.csv, row 4, column weight"),
    ],
)
def test_marks_must_fit_their_truth(read, marks, lesions, message):
    with pytest.raises(TableError, match=message):
        read(marks, lesions=lesions)
