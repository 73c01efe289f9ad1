"""What another woman's benign breast on the other side does to the transformer's exam score.

python -m benchmarks.opposite_breast MANIFEST     on the validation patients of the active bundle
"""

import sys
from pathlib import Path

import numpy as np

from mammoview.exams.model import Slot
from mammoview.exams.pixels import load_image
from mammoview.scoring.device import PLAIN_CPU
from mammoview.scoring.inputs import prepare_views
from mammoview.scoring.models import Models
from mammoview.scoring.preprocessing import crop_to_breast
from mammoview.scoring.runners import score_views
from mammoview.scoring.weights import load_network
from mammoview.stats.auc import auc
from mammoview.stats.logistic import probability
from mammoview.training.cases import grouped
from mammoview.training.dataset import Dataset
from mammoview.training.predictions import held_out_sample


def main(manifest: Path) -> None:
    bundle = Models.open().transformer
    card, network = bundle.card, load_network(bundle)
    sample = held_out_sample(card, Dataset.read(manifest), "validation", "")
    truth, random = sample.truth("breast"), np.random.default_rng(0)
    breasts = [
        {sample.cases[n].image.view: crop_to_breast(load_image(sample.cases[n].image)) for n in g}
        for g in grouped(sample.cases, "breast")
    ]

    def score(*sides: int) -> float:
        crops = {
            Slot(f"{side}{view}"): crop
            for side, number in zip("LR", sides, strict=False)
            for view, crop in breasts[number].items()
        }
        return probability(score_views(network, card, prepare_views(crops, card), PLAIN_CPU).logit)

    patients = sample.patients("breast")
    others = [random.choice(np.flatnonzero(~truth & (patients != each))) for each in patients]
    for title, scores in (
        ("Alone", np.array([score(number) for number in range(len(breasts))])),
        ("Beside a benign breast", np.array([score(*pair) for pair in enumerate(others)])),
    ):
        print(
            f"{title}: mean score {scores[truth].mean():.2f} for {truth.sum()} malignant breasts,"
            f" {scores[~truth].mean():.2f} for the others; AUC {auc(truth, scores):.2f}"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
