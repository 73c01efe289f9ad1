"""A protocol applied to an exam: which image is in which viewport at each step."""

from collections import Counter
from dataclasses import dataclass, field

from mammoview.exams.model import Exam, Image, Side, Slot
from mammoview.hanging.protocols import PRIOR, HangingProtocol, SizeName, StepRule


@dataclass(frozen=True)
class Cell:
    name: str
    side: Side
    """Its chest wall is on this side of the viewport."""
    image: Image | None
    slot: Slot | None = None
    is_prior: bool = False


@dataclass(frozen=True)
class Step:
    title: str = field(compare=False)
    rows: tuple[tuple[Cell, ...], ...]
    size: SizeName = "same"
    is_extra: bool = field(default=False, compare=False)

    @property
    def cells(self) -> list[Cell]:
        return [cell for row in self.rows for cell in row]

    @property
    def images(self) -> list[Image]:
        return [cell.image for cell in self.cells if cell.image]

    @property
    def in_sequence(self) -> bool:
        """The others are shown only when asked for."""
        return any(image.is_diagnostic for image in self.images)


def hang(protocol: HangingProtocol, exam: Exam, prior: Exam | None, portrait: bool) -> list[Step]:
    """Every image of the exam is in some step, whatever the protocol leaves out."""
    ruled = [None if rule.extras else _step(rule, exam, prior, portrait) for rule in protocol.steps]
    shown = {image for step in ruled if step for image in step.images}
    extras = _extra_steps(exam, [image for image in exam.images if image not in shown])
    steps: list[Step] = []
    for rule, step in zip(protocol.steps, ruled, strict=True):
        steps += extras if rule.extras else [step] if step else []
    return list(dict.fromkeys([*steps, *extras]))


def _step(rule: StepRule, exam: Exam, prior: Exam | None, portrait: bool) -> Step | None:
    def cell(name: str) -> Cell:
        slot, is_prior = Slot(name.removeprefix(PRIOR)), name.startswith(PRIOR)
        source = prior if is_prior else exam
        return Cell(slot, slot.side, source.slots.get(slot) if source else None, slot, is_prior)

    rows = rule.portrait_rows if portrait and rule.portrait_rows else rule.rows
    title = rule.title or " ".join(name for row in rows for name in row)
    step = Step(title, tuple(tuple(map(cell, row)) for row in rows), rule.size)
    priors = [each for each in step.cells if each.is_prior]
    return step if any(each.image for each in priors or step.cells) else None


def _extra_steps(exam: Exam, images: list[Image]) -> list[Step]:
    ordered = sorted(images, key=lambda each: (not each.is_diagnostic, each.label, each.acquired))
    uses = Counter(image.label for image in exam.slots.values() if image not in images)
    steps = []
    for image in ordered:
        uses[image.label] += 1
        title = image.label if uses[image.label] == 1 else f"{image.label} #{uses[image.label]}"
        cell = Cell(title, image.laterality or Side.LEFT, image, exam.slot_of(image))
        steps.append(Step(title, ((cell,),), is_extra=True))
    return steps
