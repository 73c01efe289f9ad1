"""The options of `analyze` and `power`, each named after the field that it sets."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from mammoview.analysis.assumptions import READER_COUNTS, Assumptions
from mammoview.analysis.plan import Covariance, Endpoint, Method, Plan

_FORMATS = "a table of reader, modality, case, truth and rating; an iMRMC or RJafroc file; or marks"


def add_analyze(parser: ArgumentParser, existing: Callable[[str], Path]) -> None:
    add = parser.add_argument
    add("ratings", metavar="RATINGS", type=existing, help=_FORMATS)
    add(
        "--out", metavar="DIR", type=Path, help="gets the report and exports; FILE.html, the report"
    )
    add("--title", help="default: the file's name")
    add("--unit", help="what a case is, such as exam or breast")
    add("--method", choices=list(map(str, Method)), help="default: suited to the design")
    add("--reference", metavar="MODALITY", help="what the others are compared with")
    add("--compared", metavar="MODALITY", help="among more than two, the one of main interest")
    add("--binormal", action="store_true", help="also fit each reader's binormal curve")
    add("--interim", action="store_true", help="label the analysis as interim")
    add("--enriched", action="store_true", help="label recall rates as from an enriched set")
    add("--sequential", action="store_true", help="each compared read directly followed the other")
    add("--note", dest="notes", metavar="TEXT", action="append", help="such as a deviation")
    _add_shared(parser, existing)


def add_power(parser: ArgumentParser, existing: Callable[[str], Path]) -> None:
    add = parser.add_argument
    add("ratings", metavar="PILOT", nargs="?", type=existing, help="ratings, as for analyze")
    add("--effect", type=float, help="the true difference (default: 0.05, or 0 with a margin)")
    add("--readers", metavar="N", type=int, nargs="+", default=READER_COUNTS)
    add("--cases", metavar="N", type=int, help="give the power of this many cases")
    add("--power", type=_share, default=0.8, help="the wanted power (default: 0.8)")
    add("--alpha", type=_share, help="the two-sided significance level (default: 0.05)")
    _add_shared(parser, existing)
    group = parser.add_argument_group("assumptions, without a pilot")
    about = {
        "auc": "the readers' AUC",
        "positive_share": "the share of cases that are positive",
        "interaction": "the variance of modality by reader",
        "r1": "the correlation of one reader's figures in the two modalities",
        "r2_less_r3": "how much more two readers correlate within a modality than across",
        "error_variance": "of one reader's figure in 100 cases",
    }
    for name, default in asdict(Assumptions()).items():
        text = f"{about[name]} (default: {default or 'from the AUC'})"
        group.add_argument(f"--{name.replace('_', '-')}", metavar="X", type=float, help=text)


def _add_shared(parser: ArgumentParser, existing: Callable[[str], Path]) -> None:
    add = parser.add_argument
    add("--endpoint", choices=list(map(str, Endpoint)), help="default: auc, or wafroc for marks")
    add("--margin", metavar="X", type=_share, help="test non-inferiority, such as at 0.05")
    add("--covariance", choices=list(map(str, Covariance)), help="default: jackknife")
    add("--recall-threshold", metavar="RATING", type=float, help="recall from this rating up")
    about = f"for the partial AUC and sensitivity at a specificity (default: {Plan.specificity})"
    add("--specificity", metavar="X", type=_share, help=about)
    add(
        "--truth", metavar="TABLE", type=existing, help="marks' lesions (default: truth.csv beside)"
    )
    about = "keep only these rows"
    add("--where", metavar="COLUMN=VALUE", type=_condition, action="append", default=[], help=about)
    add("--ai-reader", metavar="READER", help="the reader that is a standalone AI")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--fixed-readers", action="store_true", help="conclude about these readers only")
    add("--fixed-cases", action="store_true", help="conclude about these cases only")


def _share(text: str) -> float:
    try:
        if 0 < (value := float(text.replace(",", "."))) < 1:
            return value
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text} is not a number between 0 and 1")


def _condition(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{text} is not of the form COLUMN=VALUE")
    return column, value
