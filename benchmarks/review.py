"""Time MammoView beside the plain libraries in one run, and compare their results.

python -m benchmarks.review [PATH ...]     the demo exams by default
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch

import mammoview
from benchmarks.baselines import plain_gradcam, plain_picture
from mammoview.exams.demo import demo_folders
from mammoview.exams.loading import LoadedExam, load_exam
from mammoview.exams.model import Exam
from mammoview.scoring.combining import mean_of_views
from mammoview.scoring.device import PLAIN_CPU
from mammoview.scoring.models import Models
from mammoview.scoring.preprocessing import crop_to_breast, prepare, standardise
from mammoview.scoring.result import MapKind
from mammoview.scoring.scorer import Scorer
from mammoview.scoring.weights import load_network
from mammoview.stats.logistic import probability


def best_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


class Contenders:
    def __init__(self) -> None:
        self.models = Models.open()
        self.fast, self.float32 = Scorer(self.models), Scorer(self.models, PLAIN_CPU)
        self.transformer = load_network(self.models.transformer)
        self.multipatch = load_network(self.models.multipatch)

    def score(self, exam: Exam) -> None:
        self.fast.run(load_exam(exam).all_images())

    def score_plainly(self, loaded: LoadedExam) -> None:
        """Whole frames at the same pixel size. `loaded` supplies only paths and sizes."""
        pixel_mm = self.models.multipatch.card.preprocessing.pixel_size_mm
        square_px, squares = self.models.transformer.card.preprocessing.square_px, []
        for image in loaded.images.values():
            picture = plain_picture(image.source.path)
            size = [round(mm / pixel_mm) for mm in image.size_mm]
            plain_gradcam(self.multipatch, cv2.resize(picture, size, interpolation=cv2.INTER_AREA))
            squares.append(
                cv2.resize(picture, (square_px, square_px), interpolation=cv2.INTER_AREA)
            )
        self.transformer(torch.from_numpy(np.stack(squares))[None])

    def agreement(self, loaded: LoadedExam) -> tuple[list[float], list[float]]:
        """Differences in score and correlations of maps, on the same preprocessed input."""
        fast, plain = self.fast.run(loaded.images), self.float32.run(loaded.images)
        settings = self.models.multipatch.card.preprocessing
        correlations, logits = [], {}
        for slot, image in loaded.images.items():
            pixels = standardise(prepare(crop_to_breast(image), settings).pixels, settings)
            logits[slot], expected = plain_gradcam(self.multipatch, pixels)
            if expected.any():
                found = fast.maps[slot, MapKind.GRADCAM].values
                correlations.append(np.corrcoef(found.ravel(), expected.ravel())[0, 1])
        pairs = [(fast.transformer, plain.transformer)]
        for side, (transformer, multipatch) in fast.breasts.items():
            views = [logit for slot, logit in logits.items() if slot.side is side]
            pairs += [(transformer, plain.breasts[side][0]), (multipatch, mean_of_views(views))]
        differences = [abs(probability(one) - probability(other)) for one, other in pairs]
        combined = abs(self.fast.scores(fast).score - self.float32.scores(plain).score)
        return [*differences, combined], correlations


def main(paths: list[Path]) -> None:
    contenders, differences, correlations = Contenders(), [], []
    print(f"{contenders.fast.device}, {torch.get_num_threads()} threads")
    for exam in mammoview.open_exams(*paths).exams:
        loaded = load_exam(exam)
        exam_differences, exam_correlations = contenders.agreement(loaded)  # also warms up
        differences += exam_differences
        correlations += exam_correlations
        seconds = best_seconds(partial(contenders.score, exam), 2)
        plain_seconds = best_seconds(partial(contenders.score_plainly, loaded), 2)
        print(
            f"{exam.exam_id[:20]:<20} {len(exam.slots)} views to scores and maps {seconds:6.2f} s, "
            f"plainly {plain_seconds:6.2f} s: {plain_seconds / seconds:4.1f}x"
        )
    print(f"Scores differ by {np.mean(differences):.4f} on average, {max(differences):.4f} at most")
    print(f"{len(correlations)} Grad-CAM maps correlate at {min(correlations):.4f} or more")


if __name__ == "__main__":
    main([Path(word) for word in sys.argv[1:]] or demo_folders())
