"""Decoding the images that fill an exam's slots."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from mammoview.errors import ImageError
from mammoview.exams.model import Exam, Slot
from mammoview.exams.pixels import UprightImage, load_image


@dataclass(frozen=True, eq=False)
class LoadedExam:
    exam: Exam
    images: dict[Slot, UprightImage]
    errors: dict[Slot, str]

    def all_images(self) -> dict[Slot, UprightImage]:
        """The images, if every slot's was decoded. A damaged view is not a missing view."""
        if self.errors:
            raise ImageError(" ".join(self.errors.values()))
        unknown = [image.path.name for image in self.exam.images if image.needs_assignment]
        if unknown and not self.images:
            raise ImageError(
                f"The side or view of {', '.join(unknown)} is not known. Assign it in the window, "
                "name the file like L_CC, or list it in a manifest."
            )
        if not self.images:
            found = ", ".join(image.label for image in self.exam.images)
            raise ImageError(f"The exam has no standard CC or MLO view, only {found}.")
        return self.images


def load_exam(exam: Exam) -> LoadedExam:
    """Safe on any thread."""
    images, errors = {}, {}
    with ThreadPoolExecutor(len(Slot), "decode") as pool:
        loading = {slot: pool.submit(load_image, image) for slot, image in exam.slots.items()}
    for slot, future in loading.items():
        try:
            images[slot] = future.result()
        except ImageError as error:
            errors[slot] = str(error)
    return LoadedExam(exam, images, errors)
