"""Both networks on one exam."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import cast

from mammoview.arrays import Floats
from mammoview.errors import MammoViewError
from mammoview.exams.geometry import scaling
from mammoview.exams.model import Side, Slot
from mammoview.exams.pixels import UprightImage
from mammoview.networks.multipatch import MultiPatchDenseNet
from mammoview.networks.transformer import MultiViewTransformer
from mammoview.scoring.card import Models
from mammoview.scoring.combining import breast_logit, exam_logit, mean_of_views, probability
from mammoview.scoring.device import Device, best_cpu, best_device, is_out_of_memory
from mammoview.scoring.inference import run_multipatch, run_transformer
from mammoview.scoring.preprocessing import Crop, Prepared, crop_to_breast, prepare, standardise
from mammoview.scoring.result import Heatmap, MapKind, Maps, Scores
from mammoview.scoring.weights import load_network

OnStep = Callable[[int, int], None]


@dataclass(frozen=True, eq=False)
class Outcome:
    """What the networks said, before it is combined."""

    transformer: float
    breasts: dict[Side, tuple[float, float]]
    """The transformer's logit and the multi-patch logit."""
    maps: Maps
    device: str


class Scorer:
    """Holds the loaded networks. Use it from one thread at a time."""

    def __init__(self, models: Models, device: Device | None = None) -> None:
        self.models = models
        self.device = device or best_device()
        self._transformer = cast(MultiViewTransformer, load_network(models.transformer))
        self._multipatch = cast(MultiPatchDenseNet, load_network(models.multipatch))
        self._placed_on: Device | None = None

    def run(self, images: Mapping[Slot, UprightImage], on_step: OnStep | None = None) -> Outcome:
        """`on_step` gets the steps done and their total, and may raise to stop."""
        crops = {slot: crop_to_breast(image) for slot, image in images.items()}
        on_step = on_step or (lambda *_: None)
        try:
            return self._run_on(self.device, str(self.device), crops, on_step)
        except RuntimeError as error:
            if self.device.kind == "cpu" or not is_out_of_memory(error):
                raise
        # Outside the handler, so that the failed attempt's tensors are freed.
        cpu = best_cpu()
        return self._run_on(cpu, f"{cpu} (the GPU ran out of memory)", crops, on_step)

    def scores(self, outcome: Outcome) -> Scores:
        combination = self.models.combination
        breasts = {side: breast_logit(combination, *pair) for side, pair in outcome.breasts.items()}
        if not all(map(math.isfinite, [outcome.transformer, *breasts.values()])):
            raise MammoViewError("The networks gave no valid score for this exam.")
        shown = {side: probability(logit) for side, logit in breasts.items()}
        return Scores(
            score=probability(exam_logit(combination, breasts.values(), outcome.transformer)),
            left=shown.get(Side.LEFT),
            right=shown.get(Side.RIGHT),
            transformer=probability(outcome.transformer),
            multipatch=probability(max(multipatch for _, multipatch in outcome.breasts.values())),
        )

    def _run_on(
        self, device: Device, name: str, crops: dict[Slot, Crop], on_step: OnStep
    ) -> Outcome:
        self._place(device)
        slots = list(crops)
        sides = [side for side in Side if any(slot.side is side for slot in slots)]
        groups = [[i for i, slot in enumerate(slots) if slot.side is side] for side in sides]
        maps: dict[tuple[Slot, MapKind], Heatmap] = {}

        on_step(0, len(slots) + 1)
        settings = self.models.transformer.card.preprocessing
        squares = [prepare(crop, settings) for crop in crops.values()]
        views = [standardise(square.pixels, settings) for square in squares]
        transformer = run_transformer(self._transformer, views, groups, device)
        for slot, square, attention in zip(slots, squares, transformer.attention, strict=True):
            maps[slot, MapKind.ATTENTION] = _placed(attention, square)

        settings = self.models.multipatch.card.preprocessing
        logits = []
        for done, (slot, crop) in enumerate(crops.items(), start=1):
            on_step(done, len(slots) + 1)
            prepared = prepare(crop, settings)
            pixels = standardise(prepared.pixels, settings)
            logit, gradcam = run_multipatch(self._multipatch, pixels, device)
            logits.append(logit)
            maps[slot, MapKind.GRADCAM] = _placed(gradcam, prepared)

        breasts = {
            side: (logit, mean_of_views([logits[view] for view in group]))
            for side, group, logit in zip(sides, groups, transformer.group_logits, strict=True)
        }
        return Outcome(transformer.logit, breasts, maps, name)

    def _place(self, device: Device) -> None:
        if device != self._placed_on:
            self._placed_on = None  # a move can fail half-way
            device.place(self._transformer)
            device.place(self._multipatch)
            self._placed_on = device


def _placed(values: Floats, source: Prepared) -> Heatmap:
    rows, columns = source.pixels.shape
    cell = scaling(columns / values.shape[1], rows / values.shape[0])
    return Heatmap(values, source.to_file @ cell)
