"""Decoded images, kept within a memory budget."""

import math
import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from weakref import WeakValueDictionary

from cachetools import LRUCache

from mammoview.errors import ImageError
from mammoview.exams.loading import LoadedExam
from mammoview.exams.model import Exam, Image, Slot
from mammoview.exams.pixels import load_image
from mammoview.hanging.sampling import Pyramid

BUDGET_BYTES = 2**30
_BYTES_A_PIXEL = 2 * 4 / 3
Pictures = dict[Image, Pyramid | str]
"""Each image, or why it cannot be shown."""


class Shelf:
    """Safe on any thread. An image that two threads want is decoded once."""

    def __init__(self) -> None:
        self._kept: LRUCache[Image, Pyramid] = LRUCache(BUDGET_BYTES, lambda each: each.bytes)
        self._lock = threading.Lock()
        self._decoding: WeakValueDictionary[Image, threading.Semaphore] = WeakValueDictionary()

    def ready(self, images: Iterable[Image]) -> Pictures:
        """Those that need no decoding. Quick."""
        with self._lock:
            return {image: self._kept[image] for image in images if image in self._kept}

    def load(self, images: Sequence[Image]) -> Pictures:
        with ThreadPoolExecutor(len(Slot), "decode") as pool:
            return dict(zip(images, pool.map(self.load_one, images), strict=True))

    def load_one(self, image: Image) -> Pyramid | str:
        with self._lock:
            turn = self._decoding.setdefault(image, threading.Semaphore())
        with turn:
            if kept := self.ready([image]):
                return kept[image]
            try:
                pyramid = Pyramid(load_image(image))
            except ImageError as error:
                return str(error)
            with self._lock:
                self._kept[image] = pyramid
            return pyramid


def within_budget(images: Iterable[Image]) -> list[Image]:
    """The first images, as far as loading them ahead leaves room for those on screen."""
    chosen, room = [], 0.7 * BUDGET_BYTES
    for image in dict.fromkeys(images):
        if (room := room - _BYTES_A_PIXEL * math.prod(image.shape)) < 0:
            break
        chosen.append(image)
    return chosen


def as_loaded(exam: Exam, pictures: Pictures) -> LoadedExam | None:
    """None until every slot's image has been tried."""
    if not all(image in pictures for image in exam.slots.values()):
        return None
    slots = {slot: pictures[image] for slot, image in exam.slots.items()}
    return LoadedExam(
        exam,
        {slot: each.image for slot, each in slots.items() if isinstance(each, Pyramid)},
        {slot: each for slot, each in slots.items() if isinstance(each, str)},
    )
