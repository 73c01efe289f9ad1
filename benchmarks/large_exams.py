"""Four 13-megapixel views for the benchmarks, made from a demo exam's anatomy."""

from pathlib import Path

import cv2
import imagecodecs
import numpy as np
from pydicom import uid
from pydicom.encaps import encapsulate

import mammoview
from mammoview.exams.demo import demo_folders
from mammoview.exams.loading import load_exam
from tests.phantoms import dataset, save

ROWS, COLUMNS = 4096, 3328
SPACING_MM = 0.07
WINDOW = {"WindowCenter": 2048, "WindowWidth": 4096}


def write_large_exam(folder: Path, patient: str, jpeg_2000: bool = False) -> Path:
    """12 bits with black air, as from a digital detector."""
    (exam,) = mammoview.open_exams(demo_folders()[1]).exams
    for slot, image in load_exam(exam).images.items():
        breast = cv2.resize(image.breast, (COLUMNS, ROWS), interpolation=cv2.INTER_NEAREST)
        pixels = (cv2.resize(image.stored, (COLUMNS, ROWS)) >> 4) * breast
        spacing = {"ImagerPixelSpacing": [SPACING_MM] * 2}
        made = dataset(slot, np.asarray(pixels, np.uint16), PatientID=patient, **spacing, **WINDOW)
        if jpeg_2000:
            frame = imagecodecs.jpeg2k_encode(pixels, 0, codecformat="j2k", bitspersample=12)
            made.PixelData = encapsulate([frame])
            made["PixelData"].VR = "OB"
            made.file_meta.TransferSyntaxUID = uid.JPEG2000Lossless
        save(made, folder / f"{slot}.dcm")
    return folder
