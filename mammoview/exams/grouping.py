"""Gathering images into exams."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from mammoview.exams.model import Exam, Image


@dataclass(frozen=True)
class Visit:
    """What a file says about its exam. Images with equal visits form one exam."""

    identity: str
    place: str = ""
    """The folder or manifest, where the identity means nothing outside it."""
    patient_id: str = ""
    exam_id: str = field(default="", compare=False)
    patient_name: str = field(default="", compare=False)
    date: str = field(default="", compare=False)
    person: tuple[str, ...] = field(default=(), compare=False)
    """All that the header says about who the patient is."""


def group(found: Iterable[tuple[Visit, Image]]) -> tuple[Exam, ...]:
    """The exams in the order of their first image, with distinct ids."""
    images: defaultdict[Visit, list[Image]] = defaultdict(list)
    for visit, image in found:
        images[visit].append(image)
    taken = {visit.exam_id for visit in images}
    uses: Counter[str] = Counter()
    exams = []
    for visit, members in images.items():
        exam_id = visit.exam_id
        uses[visit.exam_id] += 1
        if uses[visit.exam_id] > 1:
            while (exam_id := f"{visit.exam_id}-{uses[visit.exam_id]}") in taken:
                uses[visit.exam_id] += 1
            taken.add(exam_id)
        exams.append(
            Exam(
                exam_id,
                visit.patient_id,
                tuple(members),
                visit.identity,
                visit.patient_name,
                visit.date,
            )
        )
    return tuple(exams)
