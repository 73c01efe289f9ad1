import csv
import shutil
import subprocess

import numpy as np
import pytest

from mammoview import open_exams
from mammoview.cli.main import main
from mammoview.exams.grey import eight_bit
from mammoview.exams.pixels import load_image


def run(*words):
    return main([str(word) for word in words])


def program(name):
    """An outside program that checks our work."""
    return shutil.which(name) or pytest.skip(f"{name} is not installed; see .ci/run")


def output_of(name, *words):
    done = subprocess.run([program(name), *map(str, words)], capture_output=True, check=False)
    text = (done.stdout + done.stderr).decode(errors="replace")
    assert done.returncode == 0, text
    return text


def only_exam(*paths):
    (exam,) = open_exams(*paths).exams
    return exam


def only_image(path):
    (image,) = only_exam(path).images
    return image


def load(path):
    return load_image(only_image(path))


def shown(image, **tone):
    """The 8-bit picture, as integers that can be subtracted."""
    return eight_bit(image.grey.table(**tone))[image.stored].astype(int)


def centre_of(weights):
    """(x, y) of the centre of the brightest tenth of the range."""
    weights = np.clip(weights - 0.9 * weights.max(), 0, None)
    y, x = np.indices(weights.shape) + 0.5
    return np.array([(x * weights).sum(), (y * weights).sum()]) / weights.sum()


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
