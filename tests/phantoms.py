"""Generated mammograms. They are asymmetric on both axes, so no flip can pass unnoticed."""

import cv2
import numpy as np
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset

ROWS, COLUMNS = 480, 360
SPACING_MM = 0.4
MASS = (110, 170)
"""(x, y) of the bright spot in a left breast."""
UPRIGHT = {"RCC": "P\\L", "LCC": "A\\R", "RMLO": "P\\F", "LMLO": "A\\F"}


def breast(side="L", seed=0, mass=True):
    """Upright 12-bit pixels, with a film label in the air."""
    y, x = np.mgrid[:ROWS, :COLUMNS]
    thickness = np.sqrt(np.clip(1 - (x / 230) ** 2 - ((y - 250) / 190) ** 2, 0, 1))
    texture = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=x.shape), (0, 0), 3)
    pixels = (thickness > 0) * (500 + 1600 * thickness + 700 * texture)
    if mass:
        pixels += 2000 * np.exp(-((x - MASS[0]) ** 2 + (y - MASS[1]) ** 2) / (2 * 9**2))
    pixels[20:28, 290:340] = 2500
    pixels = np.clip(pixels, 0, 4095).astype(np.uint16)
    return np.ascontiguousarray(pixels[:, ::-1] if side == "R" else pixels)


def code(value, scheme="SCT", meaning="code", **more):
    item = Dataset()
    item.update(
        {"CodeValue": value, "CodingSchemeDesignator": scheme, "CodeMeaning": meaning} | more
    )
    return item


def dataset(slot="LCC", pixels=None, **attributes):
    """A For Presentation mammogram. An attribute set to None is left out."""
    pixels = breast(slot[0]) if pixels is None else pixels
    made = Dataset()
    made.file_meta = FileMetaDataset()
    made.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    usual = {
        "SOPClassUID": uid.DigitalMammographyXRayImageStorageForPresentation,
        "SOPInstanceUID": uid.generate_uid(),
        "Modality": "MG",
        "PatientID": "patient",
        "StudyInstanceUID": "1.2.3",
        "SeriesInstanceUID": "1.2.4",
        "ImageLaterality": slot[0],
        "ViewPosition": slot[1:],
        "PatientOrientation": UPRIGHT.get(slot),
        "ImagerPixelSpacing": [SPACING_MM, SPACING_MM],
        "Rows": pixels.shape[0],
        "Columns": pixels.shape[1],
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 16,
        "BitsStored": 12,
        "HighBit": 11,
        "PixelRepresentation": 0,
        "PixelData": np.ascontiguousarray(pixels).tobytes(),
    }
    made.update({key: value for key, value in (usual | attributes).items() if value is not None})
    return made


def save(made, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    made.save_as(path, enforce_file_format=True)
    return path


def write_dicom(path, slot="LCC", pixels=None, **attributes):
    return save(dataset(slot, pixels, **attributes), path)


def write_picture(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, pixels)[1].tobytes())
    return path


def write_exam(folder, patient="patient", slots=tuple(UPRIGHT), seed=0, **attributes):
    for number, slot in enumerate(slots):
        pixels = breast(slot[0], 10 * seed + number)
        identity = {"PatientID": patient, "StudyInstanceUID": f"1.2.3.{seed}"}
        write_dicom(folder / f"{slot}.dcm", slot, pixels, **identity | attributes)
    return folder


def cut_short(path, keep=0.6):
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * keep)])
    return path
