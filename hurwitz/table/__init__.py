"""Moving to `hurwitz.delimited`."""

from hurwitz.delimited import Lines, Table, parse_table, read_lines, read_table

__all__ = ["Lines", "Table", "parse_table", "read_lines", "read_table"]
