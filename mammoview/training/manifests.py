"""Cases from a manifest, with lesions from a lesion table or from masks."""

from collections import defaultdict
from pathlib import Path

from mammoview.errors import ImageError, TableError
from mammoview.exams.manifest import Entry, read_manifest
from mammoview.exams.masks import Box, mask_boxes
from mammoview.tables import Row, read_table
from mammoview.training.cases import PATHOLOGIES, Case, Lesion, Split

_SPLITS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_LESION_COLUMNS = ("path", "x", "y", "width", "height", "kind", "pathology")
_KINDS = {
    "mass": "mass",
    "calcification": "calcification",
    "calc": "calcification",
    "other": "other",
}


def read_cases(manifest: Path, lesion_table: Path | None) -> list[tuple[Split, Case]]:
    """Each CC and MLO image with its split. The table is by default `lesions.csv` beside it."""
    beside = manifest.with_name("lesions.csv")
    table = lesion_table or (beside if beside.exists() else None)
    lesions = _read_lesions(table) if table else {}
    entries = [entry for entry in read_manifest(manifest) if entry.image.possible_slot]
    cases = [
        (entry.row.choice("split", _SPLITS) or "train", _case(entry, lesions)) for entry in entries
    ]
    owners: dict[str, str] = {}
    for entry in entries:
        owner = owners.setdefault(entry.image.fingerprint, entry.visit.patient_id)
        if owner != entry.visit.patient_id:
            raise entry.row.error("path", f"the same image is also listed for patient {owner}.")
    return cases


def _case(entry: Entry, lesions: dict[Path, list[Lesion]]) -> Case:
    row, image, visit = entry.row, entry.image, entry.visit
    malignant = row.flag("malignant")
    if malignant is None:
        raise row.error("malignant", "training needs 0 or 1 for every image.")
    if not visit.patient_id:
        raise row.error("patient_id", "training splits by patient, so every image needs one.")
    if image.damage:
        raise row.error("path", image.damage)
    found = lesions.get(image.path, [])
    unboxed = row.text("unboxed_calcification").casefold() not in ("", "0", "no", "false")
    if row.flag("mask_reliable") is False:
        unboxed = True
    elif row.text("mask_path"):
        found = [*found, *_masked_lesions(entry, malignant)]
    return Case(image, visit.exam_id, visit.patient_id, malignant, tuple(found), unboxed)


def _masked_lesions(entry: Entry, malignant: bool) -> list[Lesion]:
    """`findings` describes the whole mask, so only its largest region gets that kind."""
    try:
        boxes = mask_boxes(entry.row.path("mask_path"), entry.image)
    except ImageError as error:
        raise entry.row.error("mask_path", str(error)) from error
    findings = entry.row.text("findings").casefold() or "mass"
    kind = next((kind for word, kind in _KINDS.items() if word in findings), "other")
    largest = max(boxes, key=lambda box: box[2] * box[3])
    return [Lesion(box, kind if box is largest else "other", malignant) for box in boxes]


def _read_lesions(path: Path) -> dict[Path, list[Lesion]]:
    lesions = defaultdict(list)
    for row in read_table(path, _LESION_COLUMNS):
        image = row.path("path")
        if not image.is_file():
            raise row.error("path", f"there is no file {image}.")
        kind = row.choice("kind", _KINDS)
        if kind is None:
            raise row.error("kind", "the cell must hold mass, calcification or other.")
        lesions[image].append(Lesion(_box(row), kind, row.choice("pathology", PATHOLOGIES)))
    if not lesions:
        raise TableError(f"{path.name} lists no lesions.")
    return lesions


def _box(row: Row) -> Box:
    x, y, width, height = (row.decimal(column) for column in ("x", "y", "width", "height"))
    if x is None or y is None or width is None or height is None or min(width, height) <= 0:
        raise row.error("x, y, width or height", "a box needs a place and a size above zero.")
    return x, y, width, height
