"""Cases from CBIS-DDSM as its archive distributes it: DICOM folders and the official tables."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from mammoview.errors import ImageError, MammoViewError
from mammoview.exams import dicom_header
from mammoview.exams.masks import mask_boxes
from mammoview.exams.model import Image
from mammoview.tables import Row, read_table
from mammoview.training.cases import PATHOLOGIES, Case, Lesion, Split

_TABLES = "*_case_description_*_set.csv"
_COLUMNS = ("patient_id", "abnormality_type", "pathology", "image_file_path", "roi_mask_file_path")


def read_cases(archive: Path) -> list[tuple[Split, Case]]:
    """A view that is in both the mass and the calcification tables becomes one case."""
    tables = sorted(archive.rglob(_TABLES))
    if not tables:
        raise MammoViewError(f"{archive} holds none of CBIS-DDSM's tables ({_TABLES}).")
    # Downloads name the inner folders and files differently from the tables; the outer name holds.
    files: defaultdict[str, list[Path]] = defaultdict(list)
    for path in sorted(archive.rglob("*.dcm")):
        for folder in path.relative_to(archive).parts[:-1]:
            files[folder].append(path)

    views: defaultdict[str, list[Row]] = defaultdict(list)
    splits: defaultdict[str, set[Split]] = defaultdict(set)
    for table in tables:
        for row in read_table(table, _COLUMNS):
            collection, _, view = _outer_folder(row, "image_file_path").partition("_")
            views[view].append(row)
            splits[view].add("test" if collection.endswith("Test") else "train")
    # A view that is listed in both splits has all its lesions in whichever split is kept.
    cases = {view: _case(rows, files) for view, rows in views.items()}
    return [(split, case) for view, case in cases.items() for split in sorted(splits[view])]


def _case(rows: list[Row], files: dict[str, list[Path]]) -> Case:
    image = _largest(rows[0], "image_file_path", files)
    lesions = []
    for row in rows:
        # Each mask lies beside a crop of its lesion, and the tables often swap the two.
        boxes = np.array(mask_boxes(_largest(row, "roi_mask_file_path", files).path, image))
        x, y = boxes[:, :2].min(0).tolist()
        right, bottom = (boxes[:, :2] + boxes[:, 2:]).max(0).tolist()
        kind, malignant = (
            row.text("abnormality_type").casefold(),
            row.choice("pathology", PATHOLOGIES),
        )
        lesions.append(Lesion((x, y, right - x, bottom - y), kind, malignant))
    patient = rows[0].required_text("patient_id")
    return Case(
        image, patient, patient, any(each.malignant for each in lesions), tuple(lesions), False
    )


def _outer_folder(row: Row, column: str) -> str:
    return row.required_text(column).split("/")[0]


def _largest(row: Row, column: str, files: dict[str, list[Path]]) -> Image:
    folder = _outer_folder(row, column)
    if not files.get(folder):
        raise row.error(column, f"the archive has no DICOM file in a folder {folder}.")
    try:
        images = [dicom_header.read_header(path, listed=True)[1] for path in files[folder]]
    except ImageError as error:
        raise row.error(column, f"{folder}: {error}") from error
    return max(images, key=lambda image: image.shape[0] * image.shape[1])
