"""The `study` command."""

import getpass
import json
import os
import sys
from argparse import Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from mammoview.cli.progress import job_on_terminal
from mammoview.cli.study_options import PASSWORD_VARIABLE
from mammoview.cli.window import check_can_show
from mammoview.errors import MammoViewError
from mammoview.export.study_tables import write_study
from mammoview.jobs.study_exchange import merge_each, write_packages
from mammoview.studies.contact_sheet import write_pages
from mammoview.studies.coordinator import Coordinator
from mammoview.studies.protocol import read_study_protocol
from mammoview.studies.ratings import study_data
from mammoview.studies.study import all_studies, find_study

if TYPE_CHECKING:
    from mammoview.jobs.scoring import ScoringService


def run(arguments: Namespace) -> int:
    if step := _OPEN_STEPS.get(arguments.step):
        return step(arguments) or 0
    return _COORDINATOR_STEPS[arguments.step](_coordinator(arguments.study), arguments) or 0


def _password(prompt: str = "Coordinator's password: ") -> str:
    if PASSWORD_VARIABLE not in os.environ and not sys.stdin.isatty():
        raise MammoViewError(f"Give the coordinator's password in {PASSWORD_VARIABLE}.")
    return os.environ.get(PASSWORD_VARIABLE) or getpass.getpass(prompt)


def _coordinator(name: str) -> Coordinator:
    return Coordinator(find_study(name), _password())


def _service() -> "ScoringService":
    from mammoview.jobs.scoring import ScoringService
    from mammoview.scoring.models import Models
    from mammoview.store.database import Database

    return ScoringService(Models.open(), Database())


def _show(arguments: Namespace, content: object, lines: list[str]) -> None:
    print(json.dumps(content, indent=2) if arguments.json else "\n".join(lines))


def _template(arguments: Namespace) -> None:
    from mammoview.jobs.study_creation import write_truth_template

    if arguments.out.exists():
        raise MammoViewError(f"{arguments.out} exists, and may hold truth. Choose another name.")
    with job_on_terminal() as job:
        write_truth_template(arguments.paths, arguments.out, _service(), job)


def _create(arguments: Namespace) -> None:
    from mammoview.jobs.study_creation import create_study

    protocol, password = read_study_protocol(arguments.protocol), _password()
    old = Coordinator(find_study(arguments.replace), password) if arguments.replace else None
    if not old and password != _password("Once more: "):
        raise MammoViewError("The two passwords differ.")
    with job_on_terminal() as job:
        created = create_study(protocol, password, _service(), job, old)
    for note in created.notes:
        print(note, file=sys.stderr)
    content = {"study": created.coordinator.study.id, "passwords": created.passwords}
    _show(arguments, content, [str(created)])


def _list(arguments: Namespace) -> None:
    studies, problems = all_studies()
    for problem in problems:
        print(problem, file=sys.stderr)
    titles = {study.id: study.title for study in studies}
    _show(arguments, titles, [f"{name}  {title}" for name, title in titles.items()])


def _read(arguments: Namespace) -> int:
    check_can_show()
    from mammoview.gui.application import run_study

    return run_study(arguments.package)


def _sheet(coordinator: Coordinator, arguments: Namespace) -> None:
    pages = write_pages(coordinator.images_to_check(), arguments.out)
    print("\n".join(map(str, pages)) or "Every image declares itself free of text.")


def _mask(coordinator: Coordinator, arguments: Namespace) -> None:
    image = next((each for each in coordinator.images() if each.key == arguments.image), None)
    if image is None:
        raise MammoViewError(f"The study has no image {arguments.image}.")
    coordinator.mask(image, np.cumsum(np.reshape(arguments.box, (2, 2)), 0, dtype=np.float64))


def _package(coordinator: Coordinator, arguments: Namespace) -> None:
    with job_on_terminal() as job:
        paths = write_packages(coordinator, arguments.reader, arguments.out, job)
    print("\n".join(map(str, paths)))


def _merge(coordinator: Coordinator, arguments: Namespace) -> int:
    outcomes = merge_each(coordinator, arguments.results)
    for text, is_refused in outcomes:
        print(text, file=sys.stderr if is_refused else sys.stdout)
    return int(any(is_refused for _, is_refused in outcomes))


def _status(coordinator: Coordinator, arguments: Namespace) -> None:
    progress = coordinator.progress()
    content = {
        reader: {
            "done": e.done,
            "total": e.total,
            "washout_until": e.opens_at and e.opens_at.isoformat(),
        }
        for reader, e in progress.items()
    }
    _show(arguments, content, [f"{reader}: {each}" for reader, each in progress.items()])


def _analyze(coordinator: Coordinator, arguments: Namespace) -> None:
    from mammoview.analysis.run import analyze
    from mammoview.analysis.summary import as_text

    analysis = analyze(*study_data(coordinator))
    print(analysis.to_json() if arguments.json else as_text(analysis))


def _export(coordinator: Coordinator, arguments: Namespace) -> None:
    for note in write_study(coordinator, arguments.out):
        print(note, file=sys.stderr)


_OPEN_STEPS: dict[str, Callable[[Namespace], int | None]] = {
    "template": _template,
    "create": _create,
    "list": _list,
    "read": _read,
}
_COORDINATOR_STEPS: dict[str, Callable[[Coordinator, Namespace], int | None]] = {
    "sheet": _sheet,
    "mask": _mask,
    "confirm": lambda coordinator, _: coordinator.confirm_images(),
    "package": _package,
    "merge": _merge,
    "status": _status,
    "password": lambda coordinator, arguments: print(coordinator.reset_password(arguments.reader)),
    "analyze": _analyze,
    "export": _export,
    "backup": lambda coordinator, arguments: coordinator.back_up(arguments.out),
}
