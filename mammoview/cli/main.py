"""Arguments and exit status: 0 when all went well, 1 when some input failed, 2 for a wrong call."""

import argparse
import io
import math
import pkgutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import mammoview
from mammoview.cli.analysis_options import add_analyze, add_power
from mammoview.cli.study_options import add_study
from mammoview.errors import MammoViewError, explain

_PATH_HELP = "a file, a folder (searched recursively), a DICOMDIR or a manifest"
# The function that runs each command, and its help.
_COMMANDS = {
    "inspect": ("exams:inspect", "list the exams, and the files that are in none"),
    "render": ("exams:render", "write each view as a PNG, as it is first shown"),
    "score": ("scoring:score", "score exams into a CSV file"),
    "models": ("scoring:models", "show the bundles' cards"),
    "train": ("training:train", "train a bundle from a recipe and a manifest"),
    "calibrate": ("training:calibrate", "fit how two bundles' scores are combined"),
    "evaluate": ("training:evaluate", "measure and compare bundles on held-out patients"),
    "readings": ("exams:readings", "write every saved decision into a CSV file"),
    "study": ("study:run", "create, package, merge and export reader studies"),
    "analyze": ("analysis:analyze", "analyse a reader study's ratings"),
    "power": ("analysis:power", "find how many readers and cases a study needs"),
    "doctor": ("doctor:doctor", "check this installation, and name the remedies"),
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if words and words[0] in _COMMANDS:
        handler, parser = _COMMANDS[words[0]][0], _command_parser(words.pop(0))
    else:
        handler, parser = "window:show", _window_parser()
    has_steps = handler == "study:run"  # which argparse cannot intermix
    arguments = parser.parse_args(words) if has_steps else parser.parse_intermixed_args(words)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return int(pkgutil.resolve_name(f"mammoview.cli.{handler}")(arguments))
    except (MammoViewError, OSError) as error:
        print(f"mammoview: {explain(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _window_parser() -> argparse.ArgumentParser:
    commands = "\n".join(f"  {name:<10} {about}" for name, (_, about) in _COMMANDS.items())
    parser = argparse.ArgumentParser(
        "mammoview",
        usage="mammoview [PATH ...] [--demo]\n       mammoview COMMAND ...",
        description=mammoview.__doc__,
        epilog=f"commands (each has its own --help):\n{commands}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("paths", metavar="PATH", nargs="*", type=_existing, help=_PATH_HELP)
    parser.add_argument("--demo", action="store_true", help="open two real four-view exams")
    parser.add_argument("--version", action="version", version=mammoview.__version__)
    _add_bundles(parser)
    return parser


def _command_parser(name: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"mammoview {name}", description=_COMMANDS[name][1])
    add = parser.add_argument
    if name in ("inspect", "render", "score"):
        add("paths", metavar="PATH", nargs="+", type=_existing, help=_PATH_HELP)
    if name == "render":
        add("--out", metavar="DIR", type=Path, required=True, help="gets DIR/<exam>/<slot>.png")
    if name == "score":
        add("--out", metavar="FILE.csv", type=Path, required=True, help="gets a row for each exam")
        add("--maps", metavar="DIR", type=Path, help="gets an .npz of maps for each exam")
        add("--dicom-out", metavar="DIR", type=Path, help="gets each exam's results as DICOM")
        add("--nyu", metavar="DIR", type=Path, help="gets the NYU meta-repository's two CSV files")
        add("--scheduler", metavar="ADDRESS", help="a Dask scheduler, or 'gpus' for all local GPUs")
        add("--pixel-spacing", metavar="MM", type=_spacing, help="for images that state none")
    if name == "train":
        add("recipe", metavar="RECIPE", help="a shipped recipe's name, or a TOML file")
    if name in ("train", "calibrate", "evaluate"):
        add("manifest", metavar="DATA", type=_existing, help="a manifest, or a CBIS-DDSM download")
    if name in ("train", "evaluate"):
        add("--lesions", metavar="TABLE", type=_existing, help="default: lesions.csv beside DATA")
    if name == "train":
        _add_training(parser)
    if name in ("score", "models", "calibrate"):
        _add_bundles(parser, required=name == "calibrate")
    if name == "evaluate":
        add("bundles", metavar="BUNDLE", nargs="*", type=_existing, help="default: the active pair")
        add("--split", choices=("validation", "test", "all"), default="validation")
        add("--out", metavar="DIR", type=Path, help="gets report.html and report.json")
        add("--record", metavar="NAME", help="write the AUCs into the cards, naming the data")
    if name == "readings":
        add("--out", metavar="FILE.csv", type=Path, required=True, help="a row for each revision")
    if name == "study":
        add_study(parser, _existing)
    if name == "analyze":
        add_analyze(parser, _existing)
    if name == "power":
        add_power(parser, _existing)
    if name in ("inspect", "models", "evaluate", "analyze", "power", "doctor"):
        add("--json", action="store_true", help="print only JSON")
    return parser


def _add_training(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", metavar="DIR", type=Path, required=True, help="the new bundle's folder")
    add("--source", help="the data's name and licence: a shipped name or a TOML file")
    add("--from", dest="start_from", metavar="BUNDLE", type=_existing, help="fine-tune this bundle")
    about = "more lesions and background for the patch classifiers"
    add(
        "--patch-data", metavar=("DATA", "SOURCE"), nargs=2, action="append", default=[], help=about
    )
    add(
        "--budget", metavar="X", type=_at_least(float, 1e-6), default=1, help="multiplies the steps"
    )
    add("--seed", type=_at_least(int, 0), help="default: the recipe's")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--repeats", metavar="N", type=_at_least(int, 1), help="train with N seeds")
    add("--folds", metavar="N", type=_at_least(int, 2), help="cross-validate by patient")


def _at_least(kind: type[float], lowest: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not lowest <= kind(text) < math.inf:
            raise argparse.ArgumentTypeError(f"{text} is not a number of at least {lowest:g}")
        return kind(text)

    return number


def _add_bundles(parser: argparse.ArgumentParser, required: bool = False) -> None:
    for role in ("transformer", "multipatch"):
        about = f"the {role} bundle" + ("" if required else " (default: the active one)")
        parser.add_argument(
            f"--{role}", metavar="DIR", type=_existing, required=required, help=about
        )


def _existing(text: str) -> Path:
    if not (text and Path(text).exists()):
        raise argparse.ArgumentTypeError(f"there is no file or folder {text!r}")
    return Path(text)


def _spacing(text: str) -> float:
    from mammoview.exams.model import Spacing, SpacingSource

    try:
        millimetres = float(text.replace(",", "."))
        return Spacing(millimetres, millimetres, SpacingSource.USER).row_mm
    except (ValueError, MammoViewError) as error:
        raise argparse.ArgumentTypeError(str(error)) from error
