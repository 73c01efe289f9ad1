"""What the user has set for images, laid over what their files say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from mammoview.exams.grouping import Visit, group, with_distinct_ids
from mammoview.exams.model import Exam, Image, Side
from mammoview.exams.views import describe


@dataclass(frozen=True)
class Assignment:
    laterality: Side
    view: str
    modifiers: tuple[str, ...] = ()
    upside_down: bool = False
    exam_name: str = ""
    """For a picture: those in one folder with the same name form an exam."""
    made: str = ""
    """Sorts by time. Of two images assigned to one slot, the later fills it."""


def assignment_key(exam: Exam, image: Image) -> str:
    """A picture's fingerprint is its content, but a UID can recur in another patient's files."""
    return image.key if exam.by_name else f"{exam.identity} {image.key}"


@dataclass(frozen=True)
class Corrections:
    assignments: Mapping[str, Assignment] = field(default_factory=dict)
    """By `assignment_key`."""
    spacings: Mapping[str, float] = field(default_factory=dict)
    """Millimetres, likewise."""

    def apply(self, exams: Sequence[Exam]) -> tuple[Exam, ...]:
        """Corrections that the exams already carry are replaced."""
        corrected = [self._corrected(exam) for exam in exams]
        folders = {
            after.folder
            for before, after in zip(exams, corrected, strict=True)
            if after.by_name and any(image.assigned for image in (*before.images, *after.images))
        }
        if not folders:
            return tuple(corrected)
        kept, loose = [], []
        for exam in corrected:
            if exam.by_name and exam.folder in folders:
                loose += [(self._visit(exam, image), image) for image in exam.images]
            else:
                kept.append(exam)
        places = {image.path: row for row, exam in enumerate(exams) for image in exam.images}
        regrouped = sorted([*kept, *group(loose)], key=lambda exam: places[exam.images[0].path])
        return with_distinct_ids(regrouped)

    def _corrected(self, exam: Exam) -> Exam:
        images = tuple(self._image(exam, image.as_listed or image) for image in exam.images)
        return exam if images == exam.images else replace(exam, images=images)

    def _image(self, exam: Exam, listed: Image) -> Image:
        image = listed.with_spacing(self.spacings.get(key := assignment_key(exam, listed)))
        if assignment := self.assignments.get(key):
            image = replace(
                image,
                laterality=assignment.laterality,
                view=assignment.view,
                modifiers=assignment.modifiers,
                upside_down=assignment.upside_down,
                assigned=assignment.made,
                doubt="",
            )
        return listed if image is listed else replace(image, as_listed=listed)

    def _visit(self, exam: Exam, image: Image) -> Visit:
        assignment = self.assignments.get(assignment_key(exam, image))
        name = assignment.exam_name if assignment else ""
        return Visit.by_name(name or describe(image.path.stem).rest, image.path.parent)
