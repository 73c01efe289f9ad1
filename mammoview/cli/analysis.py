"""The `analyze` and `power` commands."""

import sys
from argparse import Namespace
from collections.abc import Collection
from dataclasses import fields
from typing import Any

from mammoview.analysis import sizing, wording
from mammoview.analysis.assumptions import Assumptions
from mammoview.analysis.data import AnalysisError, StudyData
from mammoview.analysis.files import read_ratings
from mammoview.analysis.plan import Plan
from mammoview.analysis.results import strict_json
from mammoview.analysis.run import analyze as analyze_study
from mammoview.analysis.summary import as_text, sizing_table
from mammoview.stats.power import Hypothesis


def analyze(arguments: Namespace) -> int:
    plan = Plan(**{"title": arguments.ratings.name} | _given(arguments, Plan))
    analysis = analyze_study(_read(arguments), plan)
    if arguments.json:
        _tell(wording.cautions(analysis))
    print(analysis.to_json() if arguments.json else as_text(analysis))
    if out := arguments.out:
        from mammoview.export.study_formats import EXPORT_NAMES, write_exports
        from mammoview.export.study_report import write_report  # matplotlib is slow to import

        if out.suffix.lower() in (".html", ".htm"):
            write_report(analysis, out)
        elif arguments.ratings.resolve() in [(out / name).resolve() for name in EXPORT_NAMES]:
            raise AnalysisError(
                f"Exporting would replace {arguments.ratings}. Choose another --out."
            )
        else:
            write_report(analysis, out / "report.html")
            _tell(write_exports(analysis, out).notes)
    return 0


def power(arguments: Namespace) -> int:
    assumed = _given(arguments, Assumptions)
    if arguments.ratings is None:
        basis = sizing.from_assumptions(Assumptions(**assumed))
    elif assumed:
        raise AnalysisError("Give either a pilot or assumed variances, not both.")
    else:
        plan = Plan(**_given(arguments, Plan, without=("margin", "fixed_readers", "fixed_cases")))
        basis = sizing.from_pilot(_read(arguments), plan)
    aims = _given(arguments, Hypothesis)
    aims.setdefault("effect", 0 if arguments.margin else 0.05)
    hypothesis = Hypothesis(**aims)
    sizes = sizing.size_study(
        basis, hypothesis, arguments.readers, arguments.power, arguments.cases
    )
    print(strict_json(sizes) if arguments.json else sizing_table(sizes))
    return 0


def _read(arguments: Namespace) -> StudyData:
    return read_ratings(
        arguments.ratings,
        truth=arguments.truth,
        where=dict(arguments.where),
        ai_reader=arguments.ai_reader,
    )


def _given(
    arguments: Namespace, options: type[Any], without: Collection[str] = ()
) -> dict[str, Any]:
    """The arguments that were given for the fields of a dataclass."""
    names = (field.name for field in fields(options) if field.name not in without)
    return {name: value for name in names if (value := getattr(arguments, name, None)) is not None}


def _tell(notes: list[str]) -> None:
    for note in notes:
        print(note, file=sys.stderr)
