"""Gathering images into exams."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from mammoview.exams.decoding import sampled_fingerprint
from mammoview.exams.model import Exam, Image
from mammoview.exams.patients import Patient

_BY_NAME = "pictures "


@dataclass(frozen=True)
class Visit:
    """What a file says about its exam. Images with equal visits form one exam."""

    identity: str
    place: Path | None = None
    """The folder or manifest, where the identity means nothing outside it."""
    patient_id: str = ""
    exam_id: str = field(default="", compare=False)
    date: str = field(default="", compare=False)
    patient: Patient = field(default=Patient(), compare=False)
    """By the header."""
    in_manifest: bool = False

    @classmethod
    def by_name(cls, name: str, folder: Path) -> "Visit":
        return cls(f"{_BY_NAME}{name.casefold()}", folder, exam_id=name or folder.name)


def group(found: Iterable[tuple[Visit, Image]]) -> list[Exam]:
    """The exams in the order of their first image."""
    images: defaultdict[Visit, list[Image]] = defaultdict(list)
    for visit, image in found:
        images[visit].append(image)
    return [
        Exam(
            exam_id=visit.exam_id,
            patient_id=visit.patient_id,
            images=_told_apart(members),
            identity=visit.identity,
            patient_name=visit.patient.name,
            date=visit.date,
            born=visit.patient.born,
            person=visit.patient.person,
            manifest=visit.place if visit.in_manifest else None,
            by_name=visit.identity.startswith(_BY_NAME),
        )
        for visit, members in images.items()
    ]


def picture_name(exam: Exam) -> str:
    """The name that holds an exam of pictures together."""
    name = exam.identity.removeprefix(_BY_NAME) if exam.by_name else ""
    return exam.exam_id if exam.exam_id.casefold() == name else name


def with_distinct_ids(exams: Sequence[Exam]) -> tuple[Exam, ...]:
    taken = {exam.exam_id for exam in exams}
    uses: Counter[str] = Counter()
    distinct = []
    for exam in exams:
        uses[exam.exam_id] += 1
        if uses[exam.exam_id] > 1:
            while (exam_id := f"{exam.exam_id}-{uses[exam.exam_id]}") in taken:
                uses[exam.exam_id] += 1
            taken.add(exam_id)
            exam = replace(exam, exam_id=exam_id)
        distinct.append(exam)
    return tuple(distinct)


def _told_apart(images: Sequence[Image]) -> tuple[Image, ...]:
    """Some anonymisers give all of an exam's images one UID."""
    uses = Counter(image.fingerprint for image in images)
    return tuple(image if uses[image.fingerprint] == 1 else _as_twin(image) for image in images)


def _as_twin(image: Image) -> Image:
    content = image.path.name
    with suppress(OSError):  # decoding reports it
        content = sampled_fingerprint(image.path)
    return replace(image, twin=f" {(image.as_listed or image).label} {content}")
