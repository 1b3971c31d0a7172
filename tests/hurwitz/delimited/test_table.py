"""One table, however it was saved, gives the same cells; what is ambiguous is refused by line."""

import numpy as np
import pytest

from hurwitz.delimited import parse_table, read_lines, read_table
from hurwitz.errors import InputError

NAN = float("nan")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", [",", ", ", ";", "\t", " | ", "   "])
@pytest.mark.parametrize("above", ["", "Scan 2 of 9\n\n", "# made today\n", "sep=;\nParts{0}{0}\n{0}{0}\n"])
def test_every_way_of_saving_gives_the_same_table(encoding, separator, above, tmp_path):
    rows = [["face", "pièce", "depth"], ["0", "côté", "0.5"], ["1", "tête", "-2"], ["2", "pied", "3e1"]]
    text = above.format(separator) + "\r\n\r\n".join(map(separator.join, rows))
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    table = read_table(tmp_path / "a.csv")
    assert [list(table.names), *map(list, table.rows)] == rows
    assert table.numbers(table.find("DEPTH")).tolist() == [0.5, -2, 30]
    assert [table.is_numeric(column) for column in range(3)] == [True, False, True]


@pytest.mark.parametrize(
    ("text", "names", "columns"),
    [
        ("# x y\n1 2\n3 4", ("x", "y"), [[1, 3], [2, 4]]),
        (",0\n0,3\n1,1", ("", "0"), [[0, 1], [3, 1]]),
        ("\tlabel\n0\t3\n1\t1", ("", "label"), [[0, 1], [3, 1]]),
        ('"x"\n"1" 5\n"2" 6', ("", "x"), [[1, 2], [5, 6]]),
        ("| a | b |\n|---|---|\n| 1 | 2 |", ("a", "b"), [[1], [2]]),
        ("x,y\n[mm],[mm]\n1,2\n3,4\n5,6", ("x", "y"), [[1, 3, 5], [2, 4, 6]]),
        ("2\n1 2 3\n4 5 6", (), [[1, 4], [2, 5], [3, 6]]),
        ("1 2\t3\n4 5\t6", (), [[1, 4], [2, 5], [3, 6]]),
        ("1, 2\n3, 4", (), [[1, 3], [2, 4]]),
        ("0,5 1,5\n2 3,25", (), [[0.5, 2], [1.5, 3.25]]),
        ("0,05\n1,5", (), [[0.05, 1.5]]),
        ('h\n"1,851.5"\n"2,000"\n7', ("h",), [[1851.5, 2000, 7]]),
        ("h\n1.851,5\n0,5\n7", ("h",), [[1851.5, 0.5, 7]]),
        ("7;2,125\n8;3,500", (), [[7, 8], [2.125, 3.5]]),
        ("1,851;0,5\n2,125;1", (), [[1.851, 2.125], [0.5, 1]]),
        ("1\u202f851\n149\n\u22122", (), [[1851, 149, -2]]),
        ('h\nNA\n1\n#N/A\n""\n2\nnan', ("h",), [[NAN, 1, NAN, NAN, 2, NAN]]),
        ("h\n1\nNA\nNA\nNA", ("h",), [[1, NAN, NAN, NAN]]),
        ("a,b\n1,\n2,5\n3,6", ("a", "b"), [[1, 2, 3], [NAN, 5, 6]]),
        ("True\nFalse\n1.5D+01", (), [[1, 0, 15]]),
    ],
)
def test_numbers(text, names, columns):
    table = parse_table(text)
    assert table.names == names
    np.testing.assert_array_equal([table.numbers(column) for column in range(table.width)], columns)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('h\n"149"\n"1,851"', "line 3: '1,851' may be 1851 or 1.851"),
        ("h\n149\n1,851", "line 3: '1,851' may be 1851 or 1.851"),
        ("0,5;1\n1.851;2", "line 2: '1.851' may be 1851 or 1.851"),
        ("1 005\n2 050", "line 1: '1 005' is not a number"),
        ("id,depth\n0,0,5\n1,1,25", "line 1 names 2 columns, but the rows have 3"),
        ("149;1\n1,851;2", "may be 1851"),
        ("1,5\n2,5", "one number or two"),
        ("My labels\n0,3\n1,1\n2,2\n3,7", "one number or two"),
        ("1 2\n3 4\n5\n6 7\n8 9", "line 3 should hold 2 cells"),
        ("a,b\n1,2\n3,1,851\n4,5\n6,7", "line 3 should hold 2 cells"),
        ("1\n2\n#DIV/0!\n4\n5", "line 3: '#DIV/0!' is not a number"),
        ("h\n#REF!\n2\n3", "line 2: '#REF!' is not a number"),
        ("a,b\nabout 1,2\n3,4\n5,6", "line 2: 'about 1' is not a number"),
        ("1\n2\n3\nTotal", "line 4: 'Total' is not a number"),
    ],
)
def test_doubt_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_table(text).numbers(0)


def test_words_have_a_heading_only_if_it_is_known():
    text = "Maps\nsource,target\ncat,dog\ndog,horse"
    assert parse_table(text, least=2).rows[0] == ("source", "target")
    table = parse_table(text, least=2, headings=["source"])
    assert (table.titles, table.names, table.rows[0]) == (("Maps",), ("source", "target"), ("cat", "dog"))


def test_rows_may_be_ragged_on_request():
    assert parse_table("0,1\n1,2,0.5\n2,0", least=2, ragged=True).columns[2] == ("", "0.5", "")


@pytest.mark.parametrize("text", ["\u22121.5", "\uff0d\uff11\uff0e\uff15"])
def test_a_short_file_in_utf8_is_read_as_such(text, tmp_path):
    (tmp_path / "a.txt").write_text(f"depth\n{text}\n2\n", "utf-8")
    assert read_table(tmp_path / "a.txt").numbers(0).tolist() == [-1.5, 2]


def test_a_list_keeps_its_spaces_and_commas(tmp_path):
    (tmp_path / "classes.txt").write_text("night stand\n\n# rare\ntable, round\n", "utf-16")
    assert list(read_lines(tmp_path / "classes.txt")) == [(1, "night stand"), (4, "table, round")]
