"""Reading and writing users' CSV and xlsx files."""

from mammoview.tables.reading import FLAGS, TABLE_SUFFIXES, Row, column_name, read_below, read_table
from mammoview.tables.writing import Cell, write_csv, write_xlsx

__all__ = [
    "FLAGS",
    "TABLE_SUFFIXES",
    "Cell",
    "Row",
    "column_name",
    "read_below",
    "read_table",
    "write_csv",
    "write_xlsx",
]
