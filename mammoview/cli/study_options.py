"""The arguments of `mammoview study`."""

from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path

PASSWORD_VARIABLE = "MAMMOVIEW_PASSWORD"
_STEPS = {
    "template": "write a truth table with the exams' ids, to fill in",
    "create": "make a study from a protocol file, and print the readers' passwords",
    "list": "list the studies on this machine",
    "sheet": "write a contact sheet of the images that may hold burned-in text",
    "mask": "blacken a region of one of the study's images",
    "confirm": "confirm that the images hold no identifying text",
    "package": "write a package for each reader",
    "read": "sign in and read, in a window",
    "merge": "take in results that readers have returned",
    "status": "show each reader's progress",
    "password": "give a reader a new password",
    "analyze": "analyse the study under its protocol",
    "export": "write the answers, the log, the report and other tools' files",
    "backup": "copy the study's database",
}


def add_study(parser: ArgumentParser, existing: Callable[[str], Path]) -> None:
    parser.epilog = f"The coordinator's password is asked for, or taken from {PASSWORD_VARIABLE}."
    steps = parser.add_subparsers(dest="step", metavar="STEP", required=True)
    for name, about in _STEPS.items():
        add = steps.add_parser(name, help=about, description=about).add_argument
        if name == "template":
            add("paths", metavar="PATH", nargs="+", type=existing)
        elif name == "create":
            add("protocol", metavar="PROTOCOL.toml", type=existing)
            add("--replace", metavar="STUDY", help="a study that is not locked yet")
        elif name == "read":
            add("package", metavar="PACKAGE", nargs="?", type=existing, help="to open first")
        elif name != "list":
            add("study", metavar="STUDY", help="its id or title")
        if name == "mask":
            add("image", metavar="IMAGE", help="its id on the contact sheet")
            add("box", metavar="PIXELS", nargs=4, type=int, help="x, y, width and height")
        if name == "package":
            add("--reader", action="append", help="default: all")
        if name == "merge":
            add("results", metavar="RESULTS", nargs="+", type=existing)
        if name == "password":
            add("reader", metavar="READER")
        if name in ("template", "sheet", "package", "export", "backup"):
            is_file = name in ("template", "backup")
            add("--out", metavar="FILE" if is_file else "DIR", type=Path, required=True)
        if name in ("create", "list", "status", "analyze"):
            add("--json", action="store_true", help="print only JSON")
