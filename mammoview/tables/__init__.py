"""Reading and writing users' CSV and xlsx files."""

from mammoview.tables.reading import TABLE_SUFFIXES, Row, read_table
from mammoview.tables.writing import Cell, write_csv

__all__ = ["TABLE_SUFFIXES", "Cell", "Row", "read_table", "write_csv"]
