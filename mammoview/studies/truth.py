"""The coordinator's tables of truth and of lesions."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from pathlib import Path, PureWindowsPath

from mammoview.exams.model import Exam, Image, Side
from mammoview.exams.patients import Patient
from mammoview.studies.protocol import Unit
from mammoview.studies.records import Truth
from mammoview.tables import Row, read_table, write_csv

EXAM_ALIASES = {"exam_id": ("exam", "case", "case_id", "id")}
_TRUTH_ALIASES = EXAM_ALIASES | {
    "truth": ("malignant", "cancer", "label"),
    "left": ("left_malignant", "truth_left", "left_truth"),
    "right": ("right_malignant", "truth_right", "right_truth"),
}
_MALIGNANT = dict.fromkeys(("1", "1.0", "1,0", "yes", "true", "malignant", "cancer"), True)
_MEANINGS = _MALIGNANT | dict.fromkeys(
    ("0", "0.0", "0,0", "no", "false", "benign", "normal"), False
)
Corners = tuple[tuple[float, float], tuple[float, float]]


def _has_own_id(exam: Exam) -> bool:
    return bool(exam.person or (exam.manifest and Patient(exam.patient_id).person))


def same_form(exam_id: str) -> str:
    """macOS spells the accents in file names otherwise than a keyboard does."""
    return unicodedata.normalize("NFC", exam_id)


def write_template(exams: Sequence[Exam], path: Path) -> None:
    rows = (
        {"exam_id": e.exam_id, "patient_id": e.patient_id * _has_own_id(e), "folder": str(e.folder)}
        for e in exams
    )
    write_csv(path, ("exam_id", "truth", "left", "right", "patient_id", "folder"), rows)


def rows_by_exam(rows: Sequence[Row]) -> dict[str, Row]:
    found: dict[str, Row] = {}
    for row in rows:
        exam_id = same_form(row.required_text("exam_id"))
        if (first := found.setdefault(exam_id, row)) is not row:
            raise row.error("exam_id", f"{exam_id} is also in row {first.number}.")
    return found


def read_truth(path: Path, exams: Mapping[str, Exam], unit: Unit) -> dict[str, Truth]:
    truths, shared = {}, defaultdict(list)
    for exam_id, exam in exams.items():  # exams that share an id are numbered as they are found
        if (stem := re.sub(r"-\d+$", "", exam_id)) in exams and f"{stem}-2" in exams:
            shared[stem].append(exam)
    for exam_id, row in rows_by_exam(read_table(path, ("exam_id",), _TRUTH_ALIASES)).items():
        if exam_id not in exams:
            examples = ", ".join(list(exams)[:3]) or "none"
            raise row.error("exam_id", f"no exam has the id {exam_id}. Ids found: {examples}.")
        _check_folder(row, exams[exam_id], shared[re.sub(r"-\d+$", "", exam_id)])
        truths[exam_id] = _truth(row, exams[exam_id], unit)
    return truths


def _check_folder(row: Row, exam: Exam, namesakes: Sequence[Exam]) -> None:
    """Of exams that share an id, the row must be nearest to its own, wherever they have moved."""

    def parts_in_common(other: Exam) -> int:
        stated = PureWindowsPath(row.text("folder")).parts[::-1]
        pairs = zip(stated, other.folder.parts[::-1], strict=False)
        return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))

    rivals = [each for each in namesakes if each.folder != exam.folder]
    if rivals and parts_in_common(exam) <= max(map(parts_in_common, rivals)):
        problem = f"several exams share this id. The one with it now is in {exam.folder}."
        raise row.error("folder", f"{problem} Give that folder here if it is the one meant.")


def _truth(row: Row, exam: Exam, unit: Unit) -> Truth:
    stated = {side: row.choice(side.name.lower(), _MEANINGS) for side in Side}
    malignant = row.choice("truth", _MEANINGS)
    for side, value in stated.items():
        if value and side not in exam.sides:
            raise row.error(side.name.lower(), "the exam has no image of this breast.")
    imaged = [side for side in Side if side in exam.sides]
    could_be = [side for side in imaged if stated[side] is not False]
    if malignant is False or (malignant and len(could_be) == 1):  # then the breasts follow
        stated = {side: malignant if stated[side] is None else stated[side] for side in imaged}
    breasts = {side: value for side in imaged if (value := stated[side]) is not None}
    is_whole = len(breasts) == len(imaged)
    if malignant is None and not (is_whole or any(breasts.values())):
        raise row.error("truth", "give the exam's truth here, or each breast's in left and right.")
    if malignant is not None and is_whole and malignant != any(breasts.values()):
        raise row.error("truth", "this contradicts left and right.")
    if unit == "breast" and not is_whole:
        unknown = next(side for side in imaged if side not in breasts)
        raise row.error(unknown.name.lower(), "an analysis by breast needs each breast's truth.")
    return Truth(
        malignant=bool(malignant) or any(breasts.values()),
        breasts=breasts if is_whole else {},
        woman=_woman(row, exam),
    )


def _woman(row: Row, exam: Exam) -> str:
    """The headers know better than a copy of their id, which can be a placeholder or recur."""
    stated = row.text("patient_id")
    if stated and stated != exam.patient_id:
        return stated
    return exam.person or exam.patient_id * _has_own_id(exam) or f"exam {exam.exam_id}"


def read_boxes(
    path: Path, exams: Sequence[Exam], more_columns: Sequence[str] = ()
) -> Iterator[tuple[Row, Exam, Image, Corners]]:
    """The rows whose `path` is an image of these exams. A path that is no file is an error."""
    owners = {image.path.resolve(): (exam, image) for exam in exams for image in exam.images}
    for row in read_table(path, ("path", "x", "y", "width", "height", *more_columns)):
        if (file := row.path("path")) not in owners:
            if not file.is_file():
                raise row.error("path", f"there is no file {file}.")
            continue
        exam, image = owners[file]
        x, y, width, height = (_extent(row, name) for name in ("x", "y", "width", "height"))
        if x >= image.shape[1] or y >= image.shape[0]:
            raise row.error("x" if x >= image.shape[1] else "y", "this lies outside the image.")
        yield row, exam, image, ((x, y), (x + width, y + height))


def _extent(row: Row, column: str) -> float:
    if (value := row.decimal(column)) is None or value < 0:
        raise row.error(column, "the cell must hold a number of pixels.")
    return value


def read_lesions(
    path: Path, exams: Sequence[Exam], truths: Mapping[str, Truth]
) -> dict[str, list[tuple[str, Image, Corners]]]:
    """Each exam's cancers: a name for the lesion, and its box in an image."""
    lesions, unnamed = defaultdict(list), Counter[Path]()
    meanings = _MEANINGS | {"benign_without_callback": False, "unknown": False}
    for row, exam, image, corners in read_boxes(path, exams):
        if row.choice("pathology", meanings) is False:
            continue
        truth = truths[exam.exam_id]
        if not (image.laterality and truth.breasts.get(image.laterality, truth.malignant)):
            raise row.error("path", "the truth table has no cancer in this breast.")
        unnamed[image.path] += not row.text("lesion")
        if unnamed[image.path] > 1:
            raise row.error("lesion", "an image has two lesions, so name each alike in all views.")
        lesions[exam.exam_id].append(
            (f"{image.laterality} {row.text('lesion')}".strip(), image, corners)
        )
    return lesions
