"""Manifests: tables with a row for each image."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from mammoview.errors import ImageError, MammoViewError, TableError, explain
from mammoview.exams import dicom_header, pictures
from mammoview.exams.dicom_file import looks_like_dicom
from mammoview.exams.grouping import Visit
from mammoview.exams.model import Image, Spacing, SpacingSource
from mammoview.exams.views import MODIFIER_BY_CODE, SIDE_BY_WORD, Description, describe
from mammoview.tables import Row, read_table

COLUMNS = ("exam_id", "path", "laterality", "view")
_NO_HEADER = Visit("")


@dataclass(frozen=True)
class Entry:
    visit: Visit
    image: Image
    row: Row
    """For the columns that only training reads."""

    @property
    def label(self) -> bool | None:
        """An odd cell leaves its image unlabelled; it need not keep the exam from being opened."""
        with suppress(TableError):
            return self.row.flag("malignant")
        return None


def read_manifest(path: Path) -> list[Entry]:
    """Every row. A bad cell raises TableError; a bad file gives an image with `damage`."""
    rows = read_table(path, COLUMNS)
    patients: dict[str, str] = {}
    for row in rows:
        exam_id, patient_id = row.required_text("exam_id"), row.text("patient_id")
        if patient_id and patients.setdefault(exam_id, patient_id) != patient_id:
            raise row.error("patient_id", f"exam {exam_id} is listed under two patients.")
    files = [_read_file(row.path("path")) for row in rows]
    headers: defaultdict[str, dict[tuple[str, ...], Visit]] = defaultdict(dict)
    for row, (header, _) in zip(rows, files, strict=True):
        if any(header.patient.declared):
            headers[row.text("exam_id")].setdefault(header.patient.declared, header)
    entries = []
    for row, (_, file) in zip(rows, files, strict=True):
        exam_id, image = row.text("exam_id"), _as_listed(file, row)
        if len(headers[exam_id]) > 1:  # nothing says which of them is meant
            image = replace(
                image, damage="The headers of this exam's files name different patients."
            )
        header = next(iter(headers[exam_id].values()), _NO_HEADER)
        visit = Visit(
            identity=f"manifest {exam_id}",
            place=path,
            patient_id=patients.get(exam_id, ""),
            exam_id=exam_id,
            date=header.date,
            patient=header.patient,
            in_manifest=True,
        )
        entries.append(Entry(visit, image, row))
    return entries


def _read_file(path: Path) -> tuple[Visit, Image]:
    try:
        if not looks_like_dicom(path):
            return _NO_HEADER, pictures.read_header(path)
        return dicom_header.read_header(path, listed=True)
    except (ImageError, OSError) as error:
        return _NO_HEADER, Image(path, damage=explain(error))


def _as_listed(image: Image, row: Row) -> Image:
    side, name = row.choice("laterality", SIDE_BY_WORD), row.required_text("view").upper()
    # Views such as AT and CV go by their modifier alone.
    listed = (
        Description(None, name, (), "") if name in MODIFIER_BY_CODE.values() else describe(name)
    )
    if side is None:
        raise row.error("laterality", "the cell must hold L or R.")
    if listed.view is None or listed.rest:
        raise row.error("view", f"{row.text('view')!r} is not a view such as CC or MLO.")
    if listed.side not in (None, side):
        raise row.error("view", f"{row.text('view')!r} contradicts the laterality {side}.")
    if image.laterality not in (None, side):
        image = replace(
            image, damage=f"The manifest says {side}, but the header says {image.laterality}."
        )
    if image.view not in (None, listed.view):
        image = replace(image, doubt=f"Check view: the header says {image.view}")
    return replace(
        image,
        laterality=side,
        view=listed.view,
        modifiers=listed.modifiers or image.modifiers,
        spacing=_spacing(row) or image.spacing,
    )


def _spacing(row: Row) -> Spacing | None:
    between_rows, between_columns = row.decimal("row_spacing_mm"), row.decimal("column_spacing_mm")
    if between_rows is None and between_columns is None:
        return None
    if between_rows is None or between_columns is None:
        raise row.error("row_spacing_mm", "give both this and column_spacing_mm, or neither.")
    try:
        return Spacing(between_rows, between_columns, SpacingSource.MANIFEST)
    except MammoViewError as error:
        raise row.error("row_spacing_mm", str(error)) from error
