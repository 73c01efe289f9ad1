"""The columns that all tables of ratings and marks share."""

from collections.abc import Mapping
from pathlib import Path
from unicodedata import normalize

from mammoview.errors import TableError
from mammoview.tables import Row, column_name

ALIASES = {
    "reader": ("reader_id", "readerid"),
    "modality": ("treatment", "modality_id", "modalityid"),
    "case": ("case_id", "caseid"),
    "rating": ("score", "tp_rating", "fp_rating", "ll_rating", "nl_rating"),
    "cluster": ("cluster_id", "patient", "patient_id", "patientid"),
    "lesion": ("lesion_id", "lesionid"),
}


class Ids:
    """Gives a reader or modality its first spelling, whatever its case or Unicode form later."""

    def __init__(self) -> None:
        self._spellings: dict[str, dict[str, str]] = {"reader": {}, "modality": {}}

    def name(self, column: str, text: str) -> str:
        return self._spellings[column].setdefault(normalize("NFKC", text).casefold(), text)

    def all(self, column: str) -> list[str]:
        return list(self._spellings[column].values())

    def of(self, row: Row) -> tuple[str, str, str]:
        return (
            self.name("reader", row.required_text("reader")),
            self.name("modality", row.required_text("modality")),
            case_of(row),
        )


def case_of(row: Row) -> str:
    return normalize("NFC", row.required_text("case"))


def where_rows(path: Path, rows: list[Row], where: Mapping[str, str]) -> list[Row]:
    """The rows with these values; at least one."""
    if not rows:
        raise TableError(f"{path.name} has a header but no ratings.")
    for heading, value in where.items():
        column = column_name(heading)
        if column not in rows[0].cells:
            column = next((name for name in ALIASES if column in ALIASES[name]), column)
        rows = [row for row in rows if row.text(column).casefold() == value.strip().casefold()]
        if not rows:
            raise TableError(f"{path.name} has no row where {heading} is {value}.")
    return rows
