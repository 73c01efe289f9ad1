"""A reader study's analysis as one HTML page with its plots inside."""

from pathlib import Path

from mammoview.analysis import wording
from mammoview.analysis.results import Analysis
from mammoview.analysis.summary import tables
from mammoview.export.pages import PictureFormat, embedded, render_page
from mammoview.export.study_plots import curves, forest
from mammoview.files import replacing


def report_html(analysis: Analysis, pictures: PictureFormat = "svg") -> str:
    return render_page(
        "reader_study.html",
        title=wording.title(analysis),
        design=wording.describe_design(analysis),
        headline=wording.headline(analysis),
        cautions=wording.cautions(analysis),
        curves=[(name, embedded(figure, pictures)) for name, figure in curves(analysis)],
        forest=embedded(forest(analysis), pictures),
        tables=tables(analysis),
        methods=wording.methods(analysis),
    )


def write_report(analysis: Analysis, path: Path) -> None:
    page = report_html(analysis)
    with replacing(path) as scratch:
        scratch.write_text(page, "utf-8", "backslashreplace")
