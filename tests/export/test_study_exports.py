from dataclasses import replace

import openpyxl
import pytest
from bs4 import BeautifulSoup

from mammoview.analysis.data import StudyData
from mammoview.analysis.files import read_ratings
from mammoview.analysis.plan import Plan
from mammoview.analysis.run import analyze
from mammoview.export import study_formats as formats
from mammoview.export.study_report import report_html
from tests.analysis.reference import ratings, simulate

MARKUP = "<script>$\\x{$</script>"


def awkward(data):
    names = {"aided": MARKUP, "R0": "=1+1", "R1": "007"}
    return StudyData(
        [
            replace(
                r, reader=names.get(r.reader, r.reader), modality=names.get(r.modality, r.modality)
            )
            for r in data.reads
        ]
    )


def test_the_report_holds_everything_and_runs_nothing():
    plan = Plan(title=MARKUP, notes=[MARKUP], margin=0.05, recall_threshold=1)
    analysis = analyze(awkward(simulate(0)), plan)
    page = BeautifulSoup(report_html(analysis), "html.parser")
    assert page.h1.text == MARKUP
    assert not page.select("script, link, [href]")
    assert [each["src"][:11] for each in page.select("[src]")] == ["data:image/"] * 2
    assert analysis.primary.method.name in page.find("h2", string="Methods").find_next("p").text
    assert f"{analysis.test.p:.4f}" in page.table.text


@pytest.mark.parametrize("name", [formats.IMRMC, formats.MRMCAOV, formats.RJAFROC_ROC])
def test_each_export_gives_the_same_result_again(tmp_path, name):
    analysis = analyze(awkward(simulate(1)))
    formats.write_exports(analysis, tmp_path)
    again = analyze(read_ratings(tmp_path / name))
    assert vars(again.test) == pytest.approx(vars(analysis.test))
    assert again.marks is None
    key = openpyxl.load_workbook(tmp_path / formats.KEY, data_only=True)
    readers = {str(new): old for new, old in list(key["readers"].values)[1:]}
    assert {readers[new]: each.value for new, each in again.primary.readers["1"].items()} == (
        pytest.approx(
            {old: each.value for old, each in analysis.primary.readers["unaided"].items()}
        )
    )


def test_marks_go_out_as_they_came_in(data, tmp_path):
    folder = "froc-svahn-dbt-vs-dm"
    exported = formats.write_exports(analyze(ratings(data, folder, "marks.csv")), tmp_path)
    assert exported.notes == []
    ours, theirs = (
        read_ratings(tmp_path / formats.RJAFROC_FROC),
        ratings(data, folder, "jafroc.xlsx"),
    )
    assert sorted(map(repr, ours.marks)) == sorted(map(repr, theirs.marks))
    assert vars(analyze(ours).test) == pytest.approx(vars(analyze(theirs).test))


def test_what_other_tools_cannot_do_is_said(tmp_path):
    formats.write_exports(analyze(simulate(2)), tmp_path)
    analysis = analyze(simulate(2, readers=6, groups=2, breasts=2, likeness=0.9))
    notes = " ".join(formats.write_exports(analysis, tmp_path).notes)
    assert "not fully crossed" in notes
    assert "independent" in notes
    assert not (tmp_path / formats.RJAFROC_ROC).exists()
    assert analyze(read_ratings(tmp_path / formats.MRMCAOV)).test.p == pytest.approx(
        analysis.test.p
    )
