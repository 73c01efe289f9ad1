"""Arguments and exit status: 0 when all went well, 1 when some input failed, 2 for a wrong call."""

import argparse
import io
import pkgutil
import sys
from collections.abc import Sequence
from pathlib import Path

import mammoview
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
    "evaluate": ("training:evaluate", "measure two bundles on held-out patients"),
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if words and words[0] in _COMMANDS:
        handler, parser = _COMMANDS[words[0]][0], _command_parser(words.pop(0))
    else:
        handler, parser = "window:show", _window_parser()
    arguments = parser.parse_intermixed_args(words)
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
        add("--pixel-spacing", metavar="MM", type=_spacing, help="for images that state none")
    if name == "train":
        add("recipe", metavar="RECIPE", help="transformer, multipatch or a TOML file")
    if name in ("train", "calibrate", "evaluate"):
        add("manifest", metavar="MANIFEST", type=_existing, help="with patient_id and malignant")
    if name == "train":
        add("--out", metavar="DIR", type=Path, required=True, help="the new bundle's folder")
        add(
            "--lesions",
            metavar="TABLE",
            type=_existing,
            help="default: lesions.csv by the manifest",
        )
        add(
            "--source", metavar="SOURCE", help="the data's name and licence: a shipped name or TOML"
        )
    if name in ("score", "models", "calibrate", "evaluate"):
        _add_bundles(parser, required=name == "calibrate")
    if name == "evaluate":
        add("--split", choices=("validation", "test"), default="validation")
        add(
            "--record", metavar="DATA_NAME", help="write the figures into the cards under this name"
        )
    if name in ("inspect", "models", "evaluate"):
        add("--json", action="store_true", help="print only JSON")
    return parser


def _add_bundles(parser: argparse.ArgumentParser, required: bool = False) -> None:
    for role in ("transformer", "multipatch"):
        about = f"the {role} bundle" + ("" if required else " (default: the shipped one)")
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
