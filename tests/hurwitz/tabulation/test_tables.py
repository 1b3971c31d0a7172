import json

import hurwitz
from hurwitz.files import TABLES
from hurwitz.tabulation import generate


def test_the_shipped_tables_are_what_the_search_gives(covers):
    result = covers("table", "--check")
    assert result.code == 0, result.err
    rows = json.loads((TABLES / "gluings.json").read_bytes())["rows"]
    faults = {
        (row["k"], row["d"]): row["paper"]["status"] for row in rows if row["paper"]["status"] != "valid"
    }
    assert len(rows) == 13 and faults == {(6, 3): "missing", (6, 9): "invalid"}


def test_every_tabulated_gluing_is_a_torus():
    assert hurwitz.tabulated_types() == hurwitz.uniform_types(12, 30)
    assert all(
        hurwitz.tabulated(ramification).type == ramification and hurwitz.tabulated(ramification).genus == 1
        for ramification in hurwitz.tabulated_types()
    )
    assert hurwitz.tabulated("[[5]^3]") is None


def test_check_notices_a_change(covers, tmp_path):
    small = ["table", "--max-points", 4, "--max-degree", 4, "-o", tmp_path]
    assert covers(*small).code == covers(*small, "--check").code == 0
    (tmp_path / "gluings.tex").write_text("changed")
    assert covers(*small, "--check").code == 1


def test_only_a_checkout_has_its_tables_renewed(monkeypatch, tmp_path):
    assert generate.default_folder(4, 6) is None
    monkeypatch.setattr(generate, "TABLES", tmp_path / "site-packages" / "hurwitz" / "_tables")
    assert generate.default_folder(6, 10) is None


def test_a_table_does_not_replace_a_user_s_file(covers, tmp_path):
    (notes := tmp_path / "gluings.md").write_text("mine")
    assert covers("table", "--max-points", 4, "--max-degree", 4, "-o", tmp_path).code == 2
    assert list(tmp_path.iterdir()) == [notes]
    notes.unlink()
    for degree in (4, 6):
        assert covers("table", "--max-points", 4, "--max-degree", degree, "-o", tmp_path).code == 0
    assert "PGL(2,5) = 6T14 (64)" in notes.read_text()


def test_tau_keeps_its_digits_across_a_rounding_boundary_and_no_further():
    def tabulated_tau(tau):
        return hurwitz.table(4, 2, orbits=False, tau=lambda gluing: tau)[0]["tau"]

    assert tabulated_tau(1.00049j) == tabulated_tau(1.00051j) == [0, 1]
    assert tabulated_tau(1.0009j) == [0, 1.001]
