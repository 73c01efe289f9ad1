"""Results as tables of text, for the terminal, the window and the report alike."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import astuple, dataclass

from mammoview.analysis import wording
from mammoview.analysis.grid import in_natural_order
from mammoview.analysis.results import Analysis, Result
from mammoview.analysis.sizing import Sizing
from mammoview.analysis.wording import with_interval
from mammoview.stats.inference import Estimate
from mammoview.stats.wording import NO_FIGURE, figure, p_value

_MOST_CASES_NAMED = 12


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[str]
    rows: list[list[str]]
    note: str = ""

    def __str__(self) -> str:
        lines = [self.columns, *self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        shown = ("  " + "  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
        return "\n".join(filter(None, (self.title, *shown, self.note)))


def tables(analysis: Analysis) -> list[Table]:
    """Those that have rows, the primary result's first."""
    primary = analysis.primary
    made = [
        _result(f"Primary endpoint: {primary.label}", primary, [f"{primary.method.name}."]),
        _readers(primary),
    ]
    for kind, result in wording.other_results(analysis):
        method = [f"{result.method.name}."] * (result.method != primary.method)
        unsaid = [note for note in result.notes if note not in primary.notes]
        made.append(_result(f"{kind}: {result.label}", result, [*method, *unsaid]))
    return [table for table in (*made, *_descriptions(analysis), _missing(analysis)) if table.rows]


def as_text(analysis: Analysis) -> str:
    opening = wording.title(analysis), wording.describe_design(analysis), wording.headline(analysis)
    notes = "\n".join(f"Note: {note}" for note in wording.cautions(analysis))
    parts = "\n".join(opening), notes, *map(str, tables(analysis)), wording.methods(analysis)
    return "\n\n".join(filter(None, parts))


def sizing_table(sizing: Sizing) -> Table:
    wanted, hypothesis = sizing.wanted_power, sizing.hypothesis
    aim = f"a difference of {hypothesis.effect:g}, two-sided at {hypothesis.alpha:g}"
    if hypothesis.margin is not None:
        aim = (
            f"non-inferiority at a margin of {hypothesis.margin:g} with a true difference of "
            f"{hypothesis.effect:g}, one-sided at {hypothesis.alpha / 2:g}"
        )
    readers, cases = (
        "fixed" if fixed else "random"
        for fixed in (hypothesis.fixed_readers, hypothesis.fixed_cases)
    )
    return Table(
        f"Cases for a power of {wanted:g} to show {aim}" if wanted else f"Power to show {aim}",
        ["Readers", "Cases", "Of which positive", "Power"],
        [
            [str(size.readers), str(size.cases), str(size.positives), figure(size.power)]
            if size.cases
            else [str(size.readers), "too few readers", NO_FIGURE, NO_FIGURE]
            for size in sizing.sizes
        ],
        f"{sizing.basis.description} Hillis, Obuchowski and Berbaum (2011), for a fully crossed "
        f"study with {readers} readers, {cases} cases and the same mix of cases.",
    )


def _result(title: str, result: Result, notes: list[str]) -> Table:
    rows = [[name, with_interval(mean), ""] for name, mean in result.means.items()]
    rows += [
        [
            f"{each.compared} less {each.reference}",
            with_interval(each.estimate),
            p_value(each.estimate.p),
        ]
        for each in result.differences
    ]
    test = [f"{wording.describe_test(result.test)}."] if result.test else []
    return Table(title, ["Modality", "Estimate (95% interval)", "p"], rows, " ".join(test + notes))


def _readers(result: Result) -> Table:
    columns: dict[str, dict[str, Estimate]] = dict(result.readers)
    columns |= {f"{d.compared} less {d.reference}": d.readers for d in result.differences[:1]}
    rows = [
        [
            reader,
            *(
                with_interval(each[reader]) if reader in each else NO_FIGURE
                for each in columns.values()
            ),
        ]
        for reader in in_natural_order(reader for each in columns.values() for reader in each)
    ]
    return Table(f"Each reader: {result.label}", ["Reader", *columns], rows)


def _descriptions(analysis: Analysis) -> Iterator[Table]:
    modalities, sequential = analysis.design.modalities, analysis.plan.sequential
    yield Table(
        "Reading time in seconds",
        ["Modality", "Timed reads", "Mean", "Median", "Lower quartile", "Upper quartile"],
        [
            [each.modality, str(each.reads), *(figure(value, 1) for value in astuple(each)[2:])]
            for each in analysis.reading_times
        ],
        "The second read's time is extra to the first's, so the two are not compared." * sequential,
    )
    yield Table(
        "Agreement between readers",
        ["Modality", "Ratings: Krippendorff's alpha", "Recalls: Fleiss's kappa", "Recalls alike"],
        [[each.modality, *map(figure, astuple(each)[1:])] for each in analysis.agreement],
        "Alpha is ordinal. The last column is the chance that two readers decide a case alike.",
    )
    yield Table(
        f"Decisions changed from {' to '.join(modalities[:2])}",
        [
            *("Reader", "Pairs", "Positives gained", "Negatives cleared", "For better"),
            *("Positives lost", "Negatives recalled", "For worse"),
        ],
        [[each.reader or "All", *map(str, astuple(each)[1:])] for each in analysis.changes],
        "Where the two reads were made apart, a reader's own inconsistency changes decisions too."
        * (not sequential),
    )
    yield Table(
        "Binormal fits",
        ["Modality", "Reader", "a", "b", "AUC"],
        [[fit.modality, fit.reader, *map(figure, astuple(fit)[2:])] for fit in analysis.binormal],
        "By maximum likelihood. A reader with no interior ROC point has no fit.",
    )


def _missing(analysis: Analysis) -> Table:
    by_cell: dict[tuple[str, str], list[str]] = defaultdict(list)
    for each in analysis.design.missing:
        by_cell[each.reader, each.modality].append(each.case)
    rows = [
        [
            *cell,
            str(len(cases)),
            ", ".join(cases[:_MOST_CASES_NAMED]) + ", …" * (len(cases) > _MOST_CASES_NAMED),
        ]
        for cell, cases in sorted(by_cell.items())
    ]
    columns = ["Reader", "Modality", "Missing", "Cases"]
    return Table("Missing reads", columns, rows, "The results as JSON list every one.")
