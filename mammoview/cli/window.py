"""Starting the application."""

from argparse import Namespace

from mammoview.exams.demo import demo_folders
from mammoview.gui.application import run
from mammoview.scoring.models import Models


def show(arguments: Namespace) -> int:
    paths = [*arguments.paths, *(demo_folders() if arguments.demo else [])]
    return run(paths, Models.open(arguments.transformer, arguments.multipatch))
