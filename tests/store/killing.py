"""Run by the test of kills: forks a saver again and again, and kills each at a random moment."""

import os
import random
import signal
import sys
import time
from itertools import count
from pathlib import Path

from mammoview import open_exams
from mammoview.store.database import Database
from mammoview.store.readings import readings_of, save_reading
from mammoview.store.records import Decision, Draft


def main(folder, kills):
    (exam,), database, moments = open_exams(folder).exams, Database(), random.Random(0)
    save_reading(database, exam, "warm-up", Draft(Decision("1", "1", False, 0)))
    for kill in range(kills):
        confirmations, confirm = os.pipe()
        if not (child := os.fork()):
            for number in count():
                decision = Decision("1", "1", False, 0, f"{kill}-{number}")
                save_reading(database, exam, "A", Draft(decision))
                os.write(confirm, f"{decision.comment}\n".encode())
        os.close(confirm)
        with os.fdopen(confirmations) as lines:
            confirmed = lines.readline()
            time.sleep(moments.uniform(0, 0.02))
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
            print(confirmed + lines.read(), end="")
    assert readings_of(database, exam, "A")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
