"""Open, score, read and export in a real window. It runs wherever MammoView is installed."""

import sys
from pathlib import Path

from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication, QFileDialog

import mammoview
from mammoview.cli.main import main
from mammoview.gui.application import set_up
from mammoview.gui.window import MainWindow
from mammoview.scoring.models import Models


def work(exams: Path, out: Path) -> None:
    set_up(application := QApplication([]))
    QFileDialog.getSaveFileName = lambda _, __, name, kinds: (str(out / Path(name).name), kinds[:3])
    QFileDialog.getExistingDirectory = lambda *_: str(out)
    window = MainWindow(Models.open())

    def after(action):
        action()
        while not window.viewing.background.idle:
            application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        application.processEvents()

    window.show()
    window.reader.setText("Reader")
    after(lambda: window.opening.open([exams]))
    after(window.fill_in_as_normal)
    after(window.save)
    for text, action in window.commands.items():
        if text.startswith("Export"):
            after(action.trigger)
    window.close()
    main(["score", str(exams), "--out", str(out / "scores.csv"), "--pixel-spacing", "0.3"])
    print(mammoview.__file__)


if __name__ == "__main__":
    work(*map(Path, sys.argv[1:]))
