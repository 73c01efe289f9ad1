"""The two prediction files of NYU's mammography meta-repository."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from mammoview.exams.model import Exam
from mammoview.tables import Cell, write_csv

NAMES = ("image_predictions.csv", "breast_predictions.csv")
Rows = Callable[[], Iterable[tuple[Exam, Mapping[str, Cell]]]]


def write_nyu(folder: Path, rows: Rows, labels: Mapping[Path, bool]) -> None:
    """`rows` gives each exam with its `exam_row`. What failed or is absent stays, blank."""
    stems = Counter(image.path.stem for exam, _ in rows() for image in exam.slots.values())
    recur = max(stems.values(), default=0) > 1
    images = (
        {
            "image_index": f"{exam.exam_id}/{image.path.name}" if recur else image.path.stem,
            "malignant_pred": row.get(slot),
            "malignant_label": None if (label := labels.get(image.path)) is None else int(label),
        }
        for exam, row in rows()
        for slot, image in exam.slots.items()
    )
    write_csv(folder / NAMES[0], ("image_index", "malignant_pred", "malignant_label"), images)
    breasts = (
        {"index": number, "left_malignant": row.get("left"), "right_malignant": row.get("right")}
        for number, (_, row) in enumerate(rows())
    )
    write_csv(folder / NAMES[1], ("index", "left_malignant", "right_malignant"), breasts)
