"""Starting the application."""

from argparse import Namespace

from mammoview.errors import MammoViewError
from mammoview.exams.demo import demo_folders
from mammoview.jobs.checkup import window_obstacle
from mammoview.scoring.models import Models


def show(arguments: Namespace) -> int:
    check_can_show()
    from mammoview.gui.application import run

    paths = [*arguments.paths, *(demo_folders() if arguments.demo else [])]
    return run(paths, lambda: Models.open(arguments.transformer, arguments.multipatch))


def check_can_show() -> None:
    """Call this before Qt is imported."""
    if obstacle := window_obstacle():
        raise MammoViewError(f"The window cannot open. {obstacle.detail}. {obstacle.remedy}")
