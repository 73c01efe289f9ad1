"""Both networks on one exam."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar, cast

from mammoview.exams.model import Side, Slot
from mammoview.exams.pixels import UprightImage
from mammoview.networks.multipatch import MultiPatchDenseNet
from mammoview.networks.multiview import MultiViewNetwork
from mammoview.scoring.combining import breast_logit, exam_logit, mean_of_views
from mammoview.scoring.device import Device, best_cpu, best_device, is_out_of_memory
from mammoview.scoring.findings import mark
from mammoview.scoring.inputs import Inputs, prepare_inputs
from mammoview.scoring.models import Models
from mammoview.scoring.result import Finding, Links, Maps, Result, Scores
from mammoview.scoring.runners import score_image, score_views
from mammoview.scoring.weights import load_network
from mammoview.stats.logistic import probability

OnStep = Callable[[int, int], None]
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Outcome:
    """What the networks said, before it is combined. None where a network takes no view."""

    transformer: float | None
    breasts: dict[Side, tuple[float | None, float]]
    """The transformer's logit and the multi-patch logit."""
    images: dict[Slot, float]
    maps: Maps
    findings: tuple[Finding, ...] | None
    device: str


class Scorer:
    """Holds the loaded networks. Use it from one thread at a time."""

    def __init__(self, models: Models, device: Device | None = None) -> None:
        self.models = models
        self.device = device or best_device()
        self._transformer = cast(MultiViewNetwork, load_network(models.transformer))
        self._multipatch = cast(MultiPatchDenseNet, load_network(models.multipatch))
        self._placed_on: Device | None = None

    def run(self, images: Mapping[Slot, UprightImage]) -> Outcome:
        return self.run_prepared(prepare_inputs(images, self.models))

    def run_prepared(self, inputs: Inputs, on_step: OnStep = lambda *_: None) -> Outcome:
        """`on_step` gets the steps done and their total. It may raise, or let others use this."""
        return self._on_best_device(lambda device: self._run_on(device, inputs, on_step))

    def result(self, inputs: Inputs, key: str, on_step: OnStep) -> Result:
        outcome = self.run_prepared(inputs, on_step)
        alone = (
            f"The {side.name.lower()} breast has the DenseNet's score alone, not calibrated."
            for side, (transformer, _) in outcome.breasts.items()
            if transformer is None
        )
        return Result(
            key=key,
            scores=self.scores(outcome),
            maps=outcome.maps,
            findings=outcome.findings,
            bundle_ids=self.models.ids,
            device=outcome.device,
            warnings=(*inputs.warnings, *alone),
            images={slot: probability(logit) for slot, logit in outcome.images.items()},
        )

    def links(self, inputs: Inputs) -> Links | None:
        """The attention between views. It is too large to store, and quick to compute."""
        card = self.models.transformer.card
        return self._on_best_device(
            lambda device: score_views(
                self._transformer, card, inputs.views, device, with_links=True
            )
        ).links

    def scores(self, outcome: Outcome) -> Scores:
        combination = self.models.combination
        breasts = {side: breast_logit(combination, *pair) for side, pair in outcome.breasts.items()}
        shown = {side: probability(logit) for side, logit in breasts.items()}
        return Scores(
            score=probability(exam_logit(combination, breasts.values(), outcome.transformer)),
            left=shown.get(Side.LEFT),
            right=shown.get(Side.RIGHT),
            transformer=None if outcome.transformer is None else probability(outcome.transformer),
            multipatch=probability(max(multipatch for _, multipatch in outcome.breasts.values())),
        )

    def _on_best_device(self, work: Callable[[Device], T]) -> T:
        try:
            return work(self._place(self.device))
        except RuntimeError as error:
            if self.device.kind == "cpu" or not is_out_of_memory(error):
                raise
        # Outside the handler, so that the failed attempt's tensors are freed.
        return work(self._place(best_cpu()))

    def _run_on(self, device: Device, inputs: Inputs, on_step: OnStep) -> Outcome:
        steps, card, images = len(inputs.images) + 1, self.models.transformer.card, {}
        on_step(0, steps)
        views = score_views(self._transformer, card, inputs.views, self._place(device))
        card = self.models.multipatch.card
        for done, (slot, prepared) in enumerate(inputs.images.items(), start=1):
            on_step(done, steps)
            images[slot] = score_image(self._multipatch, card, slot, prepared, self._place(device))
        breasts = {
            side: (
                views.breasts.get(side),
                mean_of_views([image.logit for slot, image in images.items() if slot.side is side]),
            )
            for side in dict.fromkeys(slot.side for slot in images)
        }
        maps = views.maps | {
            key: each for image in images.values() for key, each in image.maps.items()
        }
        findings = None
        if rule := card.marking:
            marked = (mark(image.candidates, slot, rule) for slot, image in images.items())
            findings = tuple(itertools.chain(*marked))
        name = str(device) if device == self.device else f"{device} (the GPU ran out of memory)"
        logits = {slot: image.logit for slot, image in images.items()}
        return Outcome(views.logit, breasts, logits, maps, findings, name)

    def _place(self, device: Device) -> Device:
        if device != self._placed_on:
            self._placed_on = None  # a move can fail half-way
            device.place(self._transformer)
            device.place(self._multipatch)
            self._placed_on = device
        return device
