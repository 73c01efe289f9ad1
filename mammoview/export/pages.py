"""HTML pages that hold their own style and plots, and show users' text as text."""

import base64
import io
from typing import Literal

import jinja2
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mammoview.locations import RESOURCES
from mammoview.stats import wording

PictureFormat = Literal["svg", "png"]


def render_page(template: str, **values: object) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(RESOURCES / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["figure"] = wording.figure
    return templates.get_template(template).render(values)


def unit_square(title: str, x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure((4.6, 4.4), layout="constrained")
    axes = figure.add_subplot(
        title=title, xlabel=x_label, ylabel=y_label, xlim=(0, 1), ylim=(0, 1.01)
    )
    axes.grid(alpha=0.3)
    return figure, axes


def embedded(figure: Figure, kind: PictureFormat = "svg") -> str:
    """A data URL."""
    picture = io.BytesIO()
    figure.savefig(picture, format=kind, dpi=76)
    media = "svg+xml" if kind == "svg" else kind
    return f"data:image/{media};base64,{base64.b64encode(picture.getvalue()).decode()}"
