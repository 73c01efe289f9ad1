"""Images as PNG files."""

from pathlib import Path

import cv2

from mammoview.exams.grey import eight_bit, look_up
from mammoview.exams.loading import LoadedExam
from mammoview.exams.model import Slot
from mammoview.files import write_bytes


def write_pngs(loaded: LoadedExam, folder: Path) -> None:
    """Every pixel of each slot in 8 bits, oriented and windowed as first shown."""
    for slot in Slot:
        path = folder / f"{slot}.png"
        if image := loaded.images.get(slot):
            _, encoded = cv2.imencode(".png", look_up(eight_bit(image.grey.table()), image.stored))
            write_bytes(path, encoded.tobytes())
        else:
            path.unlink(missing_ok=True)  # an earlier run may have left another patient's view
