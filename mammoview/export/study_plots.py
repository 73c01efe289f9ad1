"""A reader study's curves and forest plot."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mammoview.analysis.grid import Grid
from mammoview.analysis.measures import rating_samples
from mammoview.analysis.plan import Endpoint
from mammoview.analysis.results import Analysis
from mammoview.analysis.standalone import AI_ALONE, scores_of
from mammoview.arrays import Doubles
from mammoview.export.pages import unit_square
from mammoview.stats.inference import Estimate
from mammoview.stats.merit import Sample
from mammoview.stats.roc import empirical_roc

_FALSE_FRACTIONS = np.linspace(0, 1, 401)
_MOST_READERS_DRAWN = 40


def curves(analysis: Analysis) -> Iterator[tuple[str, Figure]]:
    grid = analysis.grid
    figure, axes = unit_square("ROC (thin: each reader)", "1 - specificity", "Sensitivity")
    _draw_readers(axes, grid, partial(rating_samples, grid))
    ai = scores_of(grid, analysis.data.ai_scores)
    scored = ~np.isnan(ai)
    if len(set(grid.truth[scored])) == 2:
        axes.plot(*empirical_roc(grid.truth[scored], ai[scored]), "k--", label=AI_ALONE)
    yield from _with_legend("ROC curves", figure, axes)
    if analysis.marks:
        labels = "Negative cases with a false mark", "Weighted share of lesions marked"
        figure, axes = unit_square("wAFROC (thin: each reader)", *labels)
        _draw_readers(axes, grid, analysis.marks.samples)
        yield from _with_legend("wAFROC curves", figure, axes)


def forest(analysis: Analysis) -> Figure:
    """Each reader's difference on the primary endpoint, their mean, and secondary endpoints."""
    primary = analysis.primary
    if primary.differences:
        first = primary.differences[0]
        readers, overall = first.readers, first.estimate
        about = f"{_plain(first.compared)} less {_plain(first.reference)}"
    else:
        ((modality, overall),) = primary.means.items()
        readers, about = primary.readers[modality], _plain(modality)
    rows: list[tuple[str, Estimate, str, str]] = [
        (f"Reader {_plain(name)}", estimate, "s", "grey")
        for name, estimate in readers.items()
        if len(readers) <= _MOST_READERS_DRAWN
    ]
    rows.append((f"All readers: {primary.label}", overall, "D", "black"))
    rows += [
        (f"Secondary: {result.label}", difference.estimate, "D", "C0")
        for result in analysis.secondary.values()
        for difference in result.differences[:1]
    ]
    figure = Figure((9.2, 1.3 + 0.26 * len(rows)), layout="constrained")
    axes = figure.add_subplot(title=primary.label, xlabel=f"{about}, with 95% intervals")
    for position, (_, estimate, marker, colour) in enumerate(rows):
        axes.plot(estimate.value, position, marker, color=colour)
        if estimate.low is not None and estimate.high is not None:
            axes.hlines(position, estimate.low, estimate.high, color=colour)
    axes.set_yticks(range(len(rows)), [row[0] for row in rows])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.grid(axis="x", alpha=0.3)
    if primary.differences:
        axes.axvline(0, color="black", linewidth=0.8)
    if margin := analysis.plan.margin:
        edge = margin if analysis.endpoint is Endpoint.RECALL_RATE else -margin
        line = axes.vlines(edge, -0.6, sum(row[3] != "C0" for row in rows) - 0.5, "C3", "dashed")
        figure.legend([line], ["Non-inferiority margin"], loc="outside lower right", fontsize=8)
    return figure


def _draw_readers(
    axes: Axes, grid: Grid, samples: Callable[[int, int], tuple[Sample, Sample]]
) -> None:
    """Each reader's curve, and their mean at each false positive fraction."""
    for number, modality in enumerate(grid.modalities):
        pairs = (samples(number, reader) for reader in range(len(grid.readers)))
        heights = [_heights(*pair) for pair in pairs if all(each.scores.size for each in pair)]
        colour = f"C{number}"
        for height in heights[:_MOST_READERS_DRAWN]:
            axes.plot(_FALSE_FRACTIONS, height, color=colour, linewidth=0.5, alpha=0.4)
        if heights:
            mean, label = np.mean(heights, axis=0), f"Mean of {_plain(modality)}"
            axes.plot([0, *_FALSE_FRACTIONS], [0, *mean], color=colour, lw=2, label=label, zorder=3)


def _heights(positive: Sample, negative: Sample) -> Doubles:
    scores = np.concatenate([positive.scores, negative.scores])
    truth, weights = np.arange(len(scores)) < len(positive.scores), np.ones(len(scores))
    if positive.weights is not None:
        weights[truth] = positive.weights
    return np.interp(_FALSE_FRACTIONS, *empirical_roc(truth, scores, weights))


def _with_legend(title: str, figure: Figure, axes: Axes) -> Iterator[tuple[str, Figure]]:
    if axes.lines:
        axes.legend(loc="lower right", fontsize=8)
        yield title, figure


def _plain(name: str) -> str:
    """Short enough for a plot, and never read as mathematics."""
    return (name if len(name) <= 30 else f"{name[:29]}…").replace("$", r"\$")
