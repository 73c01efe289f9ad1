"""The half-precision path against float32, on the validation patients of the active bundles.

python -m benchmarks.agreement MANIFEST
"""

import sys
from pathlib import Path

import numpy as np
from tqdm import tqdm

from benchmarks.bfloat16 import HALF, bfloat16_anywhere
from mammoview.exams.loading import load_exam
from mammoview.exams.model import Exam, Side
from mammoview.scoring.device import PLAIN_CPU, best_device
from mammoview.scoring.inputs import prepare_inputs
from mammoview.scoring.models import Models
from mammoview.scoring.result import MapKind
from mammoview.scoring.scorer import Scorer
from mammoview.stats.auc import auc
from mammoview.training.cases import grouped
from mammoview.training.dataset import Dataset
from mammoview.training.predictions import held_out_sample


def main(manifest: Path) -> None:
    models, device = Models.open(), best_device()
    scorers = Scorer(models, HALF if device == PLAIN_CPU else device), Scorer(models, PLAIN_CPU)
    cases = held_out_sample(models.multipatch.card, Dataset.read(manifest), "validation", "").cases
    scales = {
        MapKind.GRADCAM: models.multipatch.card.map_full_scale,
        MapKind.ATTENTION: models.transformer.card.map_full_scale,
    }
    errors, correlations, breasts, truth = [], [], [], []
    for members in tqdm(grouped(cases, "exam"), mininterval=10):
        views = [cases[each] for each in members]
        exam = Exam("", "", tuple(view.image for view in views))
        inputs = prepare_inputs(load_exam(exam).all_images(), models)
        with bfloat16_anywhere():
            fast = scorers[0].result(inputs, "", lambda *_: None)
        plain = scorers[1].result(inputs, "", lambda *_: None)
        values = [[*vars(each.scores).values(), *each.images.values()] for each in (fast, plain)]
        errors += [abs(one - other) for one, other in zip(*values, strict=True) if one is not None]
        for (slot, kind), heatmap in plain.maps.items():
            if heatmap.values.max() > 0.01 * scales.get(kind, np.inf):  # others are blank
                pair = heatmap.values.ravel(), fast.maps[slot, kind].values.ravel()
                correlations.append(np.corrcoef(*pair)[0, 1])
        for side in sorted(exam.sides):
            name = "left" if side is Side.LEFT else "right"
            breasts.append([getattr(each.scores, name) for each in (fast, plain)])
            truth.append(any(view.malignant for view in views if view.slot.side is side))
    print(f"{scorers[0].device}: scores differ by {np.mean(errors):.4f}, at most {max(errors):.4f}")
    low, share = min(correlations), np.mean(np.array(correlations) >= 0.99)
    print(f"{len(correlations)} maps correlate at {low:.4f} or more, {share:.1%} at 0.99 or more")
    areas = [auc(np.array(truth), column) for column in np.array(breasts).T]
    print(f"AUC per breast {areas[0]:.4f}, and in float32 {areas[1]:.4f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
