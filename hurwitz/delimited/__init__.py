"""The one reader of lists and tables in text, as programs and spreadsheets save them."""

from hurwitz.delimited.cells import Table
from hurwitz.delimited.lines import Lines, read_lines
from hurwitz.delimited.parsing import parse_table, read_table

__all__ = ["Lines", "Table", "parse_table", "read_lines", "read_table"]
