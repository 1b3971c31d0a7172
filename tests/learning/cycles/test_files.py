import json
import runpy
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import learning.cycles as lc
from hurwitz.errors import InputError

PAIRS = [[3, 1], [1, 2], [2, 3], [2, 3], [3, 10], [10, 1]]


def table(row, head=""):
    return head + "".join(row.format(*pair) for pair in PAIRS)


def named_edges(graph):
    return [[graph.names[end] for end in edge] for edge in graph.edges]


@pytest.fixture
def edges(tmp_path):
    (tmp_path / "edges.txt").write_text(table("{} {}\n"))
    return tmp_path / "edges.txt"


@pytest.mark.parametrize(
    "text",
    [
        table("{} {}\n", "# a comment\n\n"),
        table("  {}\t{} \r\n\r\n"),
        table("{},{},0.5\n", "My graph\nleft,right,weight\n"),
        table("{};{};0,5\n;;\n"),
        table('7,"{1}","{0}"\n', "id,Target,Source\n"),
        table("{} {} {{'weight': 1, 'colour': 'red'}}\n"),
        table("{:.18e} {:.18e}\n"),
        table(",{}.0,{}.0\n"),
        table("{}->{};\n"),
        table("{} -- {} 0.5\n"),
        table("7,{},{}\n", "id,left,right\n"),
        table("0.5,{1},{0}\n", "score,to_node_id,from_node_id\n"),
        table(
            "EDGE_SE2 {} {} 0.1 0.2 0.3 1 0 0 1 0 1\n", "VERTEX_SE2 1 0 0 0\nFIX 1\nEDGE_SE3_PRIOR 1 0 5\n"
        ),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_people_save_them(tmp_path, text, encoding):
    (tmp_path / "graph").write_text(text, encoding)
    assert named_edges(lc.read_graph(tmp_path / "graph")) == PAIRS


TRIANGLE = [["cat", "dog"], ["dog", "horse"], ["horse", "cat"]]
RING = [[0, 1], [1, 2], [2, 3], [3, 4], [4, 5], [5, 0], [1, 4]]
TORO = "".join(f"VERTEX2 {i} {i} 0 0\n" for i in range(6))
TORO += "".join(f"EDGE2 {u} {v} 1 0 0 1 0 1 1 0 0\n" for u, v in RING) + "EQUIV 0 5\n"


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("toro.graph", TORO, RING),
        ("pandas.csv", ",u,v\n0,0,1\n1,1,2\n2,2,3\n3,3,0\n4,0,2\n", [[0, 1], [1, 2], [2, 3], [3, 0], [0, 2]]),
        ("head.csv", "shape_a,shape_b\ncat,dog\ndog,horse\nhorse,cat\n", TRIANGLE),
        ("arrow.txt", "cat -> dog\ndog -> horse\nhorse -> cat\n", TRIANGLE),
        ("title.txt", "Maps between animals\ncat dog\ndog horse\nhorse cat\n", TRIANGLE),
        ("indexed.csv", ",from,to\n0,cat,dog\n1,dog,horse\n2,horse,cat\n", TRIANGLE),
        ("odd.csv", "from,to,cost\ncat,dog,about 2\ndog,horse,1\nhorse,cat,3\n", TRIANGLE),
        ("letters.txt", "u v\nv w\nw u\n", [["u", "v"], ["v", "w"], ["w", "u"]]),
        ("spaced.txt", "side view -> top\ntop -> side view\n", [["side view", "top"], ["top", "side view"]]),
        ("sparse.mtx", "%%MatrixMarket matrix\n3 3 2\n2 1 0.5\n3 2 0.5\n", [[2, 1], [3, 2]]),
        ("keys.txt", f"{2**60} {2**60 + 1}\n", [[2**60, 2**60 + 1]]),
    ],
)
def test_headings_keywords_and_arrows_are_not_vertices(tmp_path, name, text, expected):
    (tmp_path / name).write_text(text)
    graph = lc.read_graph(tmp_path / name)
    assert named_edges(graph) == expected
    assert set(graph.names) == {end for pair in expected for end in pair}


def test_a_measured_edge_may_touch_no_other(covers, tmp_path):
    (tmp_path / "all.txt").write_text("a b\nb c\nc d\nd e\ne a\n")
    (tmp_path / "some.txt").write_text("a b\nc d\nd e\n")
    covers("cycles", tmp_path / "all.txt", "--measured", tmp_path / "some.txt", "-o", tmp_path / "out.json")
    assert lc.load_choice(tmp_path / "out.json").measured.tolist() == [0, 2, 3]


def test_names_that_look_alike_are_one_vertex(tmp_path):
    (tmp_path / "graph.csv").write_text("from,to\nleft side,top\ntop,left\xa0side\n", "utf-8-sig")
    assert lc.read_graph(tmp_path / "graph.csv").names == ("left side", "top")


def test_names(tmp_path):
    (tmp_path / "graph.csv").write_text('From,To\nside view,"top, left"\n"top, left",007\n')
    assert named_edges(lc.read_graph(tmp_path / "graph.csv")) == [
        ["side view", "top, left"],
        ["top, left", "007"],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no edges"),
        ("source,target\n", "no edges"),
        ("1 2\n2 3\n3\n", "line 3: an edge needs two vertices"),
        (table("{} {}\n") + "1 2.5\n", "line 7: '2.5' is not a whole number"),
        (table("{} {}\n") + "1 two\n", "line 7: the other vertices are whole numbers"),
        ("left,right\ncat,dog\ndog,horse\nhorse,cat\n", "line 1: 'left' and 'right' are in no other edge"),
        ("0,0,1\n1,1,2\n2,2,3\n3,3,0\n4,0,2\n", "may only number the rows"),
        ("e 1 2\ne 2 3\ne 3 1\ne 1 4\n", "first column may not hold vertices"),
        ("e1,a,b\ne2,b,c\ne3,c,a\ne4,c,d\n", "first column may not hold vertices"),
        ("a likes b\nb likes c\nc likes a\nc likes d\n", "second column may not hold vertices"),
        ("0 1 2 3\n1 2\n2 3\n3 1\n", "paths or neighbours"),
        ("a -> b -> c\nc -> a\nb -> a\n", "paths or neighbours"),
        ("0 2 5\n2 0 3\n5 3 0\n", "adjacency matrix"),
        ("u,v\n#DIV/0!,1\n1,2\n2,3\n", "line 2: #DIV/0! is a spreadsheet's error"),
        ('from,to\n"a\nb",c\nc,d\n', "line 2: a quote is left open"),
        ("a,b\nb,#N/A\nb,a\n", "line 2: #N/A is a spreadsheet's error"),
        ("0,1\n#REF!,2\n2,0\n", "line 2: #REF! is a spreadsheet's error"),
        ("0 1 1\n1 0 1\n1 1 0\n", "adjacency matrix"),
        ("EDGE_SE2 0 1 0 0 0\nEDGE_SE2 1\n", "line 2: EDGE_SE2 must be followed by 2"),
    ],
)
def test_bad_files_get_one_line(covers, tmp_path, text, message):
    (tmp_path / "graph").write_text(text)
    result = covers("cycles", tmp_path / "graph", "-o", tmp_path / "out.json")
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert message in result.err
    assert not (tmp_path / "out.json").exists()


def test_networkx_graphs_keep_parallel_edges_and_lone_vertices():
    network = nx.MultiDiGraph([("b", "a"), ("b", "a")])
    network.add_node("c")
    graph = lc.as_graph(network)
    assert (graph.names, graph.edges.tolist(), graph.one_way) == (("b", "a", "c"), [[0, 1], [0, 1]], True)
    assert len(lc.choose_cycles(lc.as_graph(network, one_way=False)).cycles) == 1


@pytest.mark.parametrize("options", [(), ("--count", 3), ("--one-way",), ("--lambda", 9, "--delta", 0.5)])
def test_command(covers, edges, eigenvalues, options):
    result = covers("cycles", edges, "-o", output := edges.with_name("out.json"), *options)
    stored = json.loads(output.read_text())
    values = eigenvalues(stored["edges"], stored["cycles"], stored["weights"])
    assert (result.code, stored["edges"]) == (0, PAIRS)
    assert stored["condition_number"] == pytest.approx(values[-1] / values[0])
    assert f"(lower bound {stored['lower_bound']:.4f})" in result.out
    assert f"{len(stored['cycles'])} cycles, condition number {values[-1] / values[0]:.4f}" in result.out


def test_measured_edges_are_found_by_name(covers, edges):
    measured = edges.with_name("measured.txt")
    output = edges.with_name("out.json")
    measured.write_text("1 3\n2 3\n")
    assert covers("cycles", edges, "-o", output, "--measured", measured).code == 0
    assert lc.load_choice(output).measured.tolist() == [0, 2, 3]
    measured.write_text("2 10\n")
    assert (
        "(2 -> 10) of E0 is not in the graph"
        in covers("cycles", edges, "-o", output, "--measured", measured).err
    )


def test_the_input_is_never_overwritten(covers, edges):
    assert covers("cycles", edges, "-o", edges).code == 2
    assert edges.read_text() == table("{} {}\n")


@pytest.mark.parametrize("name", ["man.obj", "notes.txt"])
def test_only_json_is_written(covers, edges, name):
    precious = edges.with_name(name)
    precious.write_text("v 0 0 0\n")
    result = covers("cycles", edges, "-o", precious)
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert precious.read_text() == "v 0 0 0\n"


def test_choices_load_whole(tmp_path):
    choice = lc.choose_cycles(nx.grid_2d_graph(3, 3), measured=[1, 4])
    lc.save_choice(path := tmp_path / "choice.json", choice)
    loaded = lc.load_choice(path)
    assert (loaded.graph.names, list(loaded.cycles)) == (choice.graph.names, list(choice.cycles))
    assert np.array_equal(loaded.weights, choice.weights)
    assert loaded.lower_bound == choice.lower_bound > 1
    assert loaded.condition_number == pytest.approx(choice.condition_number)
    for text, message in ('{"format_version": 2}', "later release"), ("[1, 2]", "not JSON with"):
        path.write_text(text)
        with pytest.raises(InputError, match=message):
            lc.load_choice(path)


@pytest.mark.parametrize("name", ["named", "grid"])
def test_released_files_load_whole(name):
    path = Path(__file__).parent / "released" / f"{name}.json"
    stored = json.loads(path.read_text())
    choice = lc.load_choice(path)
    assert json.loads(json.dumps([choice.graph.names, named_edges(choice.graph), list(choice.cycles)])) == [
        stored[key] for key in ("vertices", "edges", "cycles")
    ]
    assert choice.weights.tolist() == stored["weights"]
    assert choice.measured.tolist() == stored["measured"]
    assert choice.graph.one_way == stored["one_way"]
    assert choice.condition_number == pytest.approx(stored["condition_number"])
    assert choice.lower_bound == 1


@pytest.mark.parametrize(
    "edges", [[(r"$\no{", "<b>"), ("<b>", 3), (3, r"$\no{")], ["ab"], nx.cycle_graph(40)]
)
def test_graphs_and_choices_show_themselves(edges):
    choice = lc.choose_cycles(edges)
    for shown in choice, choice.graph:
        assert len(repr(shown)) < 100
        assert shown._repr_png_().startswith(b"\x89PNG")


def test_choosing_loads_no_torch(edges):
    script = (
        "import sys; from surface_covers.main import run; "
        "sys.exit(run(sys.argv[1:]) or 'torch' in sys.modules)"
    )
    arguments = ["cycles", edges, "-o", edges.with_name("out.json"), "--count", "3"]
    assert (
        subprocess.run([sys.executable, "-c", script, *arguments], cwd=Path(__file__).parents[3]).returncode
        == 0
    )


def test_example(capsys):
    runpy.run_path(str(Path(__file__).parents[3] / "examples" / "choose_cycles.py"))
    conditions = [float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()[:3]]
    assert conditions == sorted(conditions, reverse=True)


def test_a_vertex_in_scientific_notation_is_its_number(covers, tmp_path):
    (tmp_path / "graph.csv").write_text("0E+00,1\n1E+00,20\n2E+01,0\n")
    assert "3 vertices, 3 edges" in covers("cycles", tmp_path / "graph.csv", "-o", tmp_path / "out.json").out
