"""Time scoring on the CPU beside each baseline in one run. Memory comes from Linux's /proc.

python -m benchmarks.scoring [--digital PATH ...] [--other PATH ...] [--spacing MM] [--float32]

OpenVINO's column is nan unless it is there without its telemetry: pip install --no-deps openvino
"""

import argparse
import math
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

import mammoview
from benchmarks.baselines import openvino_backbone, plain_gradcam, timm_backbone
from mammoview.exams.demo import demo_folders
from mammoview.exams.loading import LoadedExam, load_exam
from mammoview.networks.banded import banded_features
from mammoview.scoring.device import PLAIN_CPU, Device, best_cpu
from mammoview.scoring.inference import backbone_features
from mammoview.scoring.inputs import prepare_inputs
from mammoview.scoring.models import Models
from mammoview.scoring.scorer import Scorer
from mammoview.scoring.weights import load_network

PAPER_UM = 100.0
# Plain Grad-CAM needs over 12 GB a megapixel, so it is timed on this part of a frame, and scaled.
PART = (768, 512)


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def with_peak_gigabytes(work: Callable[[], float]) -> tuple[float, float]:
    Path("/proc/self/clear_refs").write_text("5")
    result = work()
    peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    return result, int(peak) * 1024 / 1e9


def at_pixel_size(models: Models, micrometres: float) -> Models:
    bundle = models.multipatch
    settings = bundle.card.preprocessing.model_copy(update={"pixel_size_um": micrometres})
    return replace(
        models, multipatch=replace(bundle, card=bundle.card.changed(preprocessing=settings))
    )


def frames(loaded: LoadedExam, micrometres: float) -> list[tuple[int, int]]:
    return [
        (round(1000 * height / micrometres), round(1000 * width / micrometres))
        for width, height in (image.size_mm for image in loaded.images.values())
    ]


def peak_flops(device: Device) -> float:
    """One product, as a matrix product and as a convolution, for which torch has other code."""
    square = torch.randn(2048, 2048).to(device.precision)
    image, kernel = square.reshape(1, 64, 32, -1).permute(0, 3, 1, 2), square[..., None, None]
    ways = partial(torch.mm, square, square), partial(torch.conv2d, image, kernel)
    return 2 * 2048**3 / min(seconds(each, 10) for each in ways)


class Bench:
    def __init__(self, device: Device) -> None:
        self.device, self.models = device, Models.open()
        self.network = load_network(self.models.multipatch)
        self._placed = load_network(self.models.multipatch)
        device.place(self._placed)
        self.branches = len(self.network.branches)
        self.peak_flops = peak_flops(device)
        with FlopCounterMode(display=False) as counter:
            backbone_features(self._placed, np.zeros((64, 64), np.float32), device)
        self.flops_a_pixel = counter.get_total_flops() / 64**2
        self._openvino: dict[tuple[int, int], float] = {}

    def ours(self, loaded: LoadedExam, micrometres: float) -> tuple[float, float, list[np.ndarray]]:
        """From decoded images to scores and maps: seconds, gigabytes, and the pixels seen."""
        scorer = Scorer(at_pixel_size(self.models, micrometres), self.device)
        run = partial(seconds, partial(scorer.run, loaded.images), 3)
        seen = prepare_inputs(loaded.images, scorer.models).images.values()
        return *with_peak_gigabytes(run), [each.pixels for each in seen]

    def plain_seconds_a_pixel(self, is_frozen: bool) -> tuple[float, float]:
        """timm's weights ask for gradients, and the library's README leaves them so."""
        network = self.network.requires_grad_(not is_frozen)
        run = partial(plain_gradcam, network, np.zeros(PART, np.float32))
        taken, gigabytes = with_peak_gigabytes(partial(seconds, run, 3))
        return taken / math.prod(PART), gigabytes

    def on_equal_pixels(self, pixels: np.ndarray) -> float:
        """How many times faster one backbone is than timm's, so that no stage is shared."""
        precision, layers = self.device.precision, [self._placed.branches[0].features]
        ours = partial(banded_features, layers, [self.device.images(pixels[None])], precision)
        plain = partial(timm_backbone(self.network, precision), pixels)
        in_turn = np.array([(seconds(plain), seconds(ours)) for _ in range(5)]).min(0)
        return float(in_turn[0] / in_turn[1])

    def openvino_seconds(self, shapes: list[tuple[int, int]]) -> float:
        """The backbones alone, on an exam's first frame, scaled to all of them."""
        if (shape := shapes[0]) not in self._openvino:
            run = openvino_backbone(self.network, shape, self.device.precision)
            self._openvino[shape] = (
                seconds(partial(run, np.zeros(shape, np.float32)), 2) if run else math.nan
            )
        return (
            self.branches * self._openvino[shape] * sum(map(math.prod, shapes)) / math.prod(shape)
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--digital", nargs="*", default=[], help="their geometric mean is given")
    parser.add_argument("--other", nargs="*", default=demo_folders()[1:])
    parser.add_argument("--spacing", type=float, help="for digital images that state none")
    parser.add_argument("--float32", action="store_true", help="as on a CPU without bfloat16")
    arguments = parser.parse_args()
    bench = Bench(PLAIN_CPU if arguments.float32 else best_cpu())
    print(
        f"{bench.device}, {torch.get_num_threads()} threads, {bench.peak_flops / 1e9:.0f} GFLOP/s"
    )
    digital = [
        e.with_spacing(arguments.spacing) for e in mammoview.open_exams(*arguments.digital).exams
    ]
    exams = [load_exam(each) for each in (*digital, *mammoview.open_exams(*arguments.other).exams)]
    sizes = PAPER_UM, bench.models.multipatch.card.preprocessing.pixel_size_um
    # Ours first, so that no baseline's memory is counted.
    measured = {(loaded, size): bench.ours(loaded, size) for size in sizes for loaded in exams}
    # Then timm as a new process runs it; later it reuses the pages that plain Grad-CAM has left.
    at_first = {key: bench.on_equal_pixels(seen[0]) for key, (_, _, seen) in measured.items()}
    plain_a_pixel, plain_gigabytes = bench.plain_seconds_a_pixel(is_frozen=False)
    frozen_a_pixel, _ = bench.plain_seconds_a_pixel(is_frozen=True)
    print(f"Plain Grad-CAM: {1e6 * plain_a_pixel:.1f} s/MP, {plain_gigabytes:.1f} GB on {PART}")
    print("exam, views, µm: s, GB, of peak | gain: cropping alone, plain, frozen, OpenVINO,")
    print("equal pixels, equal pixels with gigabytes of pages at hand")
    ratios = defaultdict(list)
    for (loaded, size), (taken, gigabytes, seen) in measured.items():
        shapes = frames(loaded, size)
        whole, cropped = sum(map(math.prod, shapes)), sum(each.size for each in seen)
        is_compared = size == PAPER_UM and loaded.exam in digital
        gains = (
            whole / cropped,
            plain_a_pixel * whole / taken,
            frozen_a_pixel * whole / taken,
            bench.openvino_seconds(shapes) / taken if is_compared else math.nan,
            at_first[loaded, size],
            bench.on_equal_pixels(seen[0]),
        )
        share = bench.flops_a_pixel * cropped / taken / bench.peak_flops
        name = f"{loaded.exam.exam_id[:18]:<18} {len(seen)} {size:3.0f}"
        print(
            f"{name}: {taken:5.2f} {gigabytes:.1f} {share:4.0%} |",
            *(f"{each:5.2f}" for each in gains),
        )
        ratios[size] += [gains] * (loaded.exam in digital)
    for size, gains in ratios.items():
        if gains:
            print(f"Digital frames at {size:.0f} µm:", *np.exp(np.log(gains).mean(0)).round(2))


if __name__ == "__main__":
    main()
