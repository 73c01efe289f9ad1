"""An evaluation as JSON, and as one HTML page with its plots inside."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from pydantic import TypeAdapter

from mammoview.export.pages import embedded, render_page, unit_square
from mammoview.files import replacing
from mammoview.training.evaluation import Report, Run
from mammoview.training.figures import SENSITIVITY
from mammoview.training.localisation import HIT_WITHIN_MM


def report_json(report: Report) -> str:
    """A figure that does not exist is null."""
    return TypeAdapter(Report).dump_json(report, indent=2).decode()


def write_report(report: Report, folder: Path) -> None:
    runs = [run for system in report.systems for run in system.runs]
    page = render_page(
        "evaluation.html",
        report=report,
        runs=runs,
        plots=list(_plots(runs)),
        sensitivity=SENSITIVITY,
        hit_mm=HIT_WITHIN_MM,
    )
    for name, text in (("report.html", page), ("report.json", report_json(report))):
        with replacing(folder / name) as scratch:
            scratch.write_text(text, "utf-8")


def _plots(runs: list[Run]) -> Iterator[tuple[str, str]]:
    """Each plot's title, and its picture."""
    kinds: tuple[tuple[str, str, str, Callable[[Axes, Run, str], None]], ...] = (
        ("ROC (dotted: binormal)", "1 - specificity", "Sensitivity", _draw_roc),
        ("Calibration", "Mean score", "Share that is malignant", _draw_calibration),
        ("FROC (dot: marking threshold)", "False marks an image", "Lesions marked", _draw_froc),
    )
    for title, x_label, y_label, draw in kinds:
        figure, axes = unit_square(title, x_label, y_label)
        for number, run in enumerate(runs):
            draw(axes, run, f"C{number}")
        if axes.lines:
            axes.legend(loc="lower right", fontsize=7)
            yield title, embedded(figure)


def _draw_roc(axes: Axes, run: Run, colour: str) -> None:
    for figures in run.classification[:1]:
        axes.plot(*figures.roc, color=colour, label=f"{run.id}, per {figures.measured.unit}")
        if figures.binormal:
            false = np.linspace(0, 1, 200)
            axes.plot(false, figures.binormal.true_fraction(false), ":", color=colour)


def _draw_calibration(axes: Axes, run: Run, colour: str) -> None:
    for figures in run.classification[:1]:
        axes.plot((0, 1), (0, 1), color="lightgrey", zorder=0)
        axes.plot(*figures.calibration, "o-", color=colour, label=run.id)


def _draw_froc(axes: Axes, run: Run, colour: str) -> None:
    if marking := run.marking:
        axes.set_xlim(0, 3)
        axes.plot(*marking.froc, color=colour, label=run.id)
        axes.plot(marking.false_marks_an_image, marking.sensitivity, "o", color=colour)
