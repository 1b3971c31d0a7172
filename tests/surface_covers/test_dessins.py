import json

import pytest
from PIL import Image

TRIPLE = "(1,2,3,4),(1,2,4,3)"


def test_modulus(covers):
    found = json.loads(covers("modulus", "(1,2),(1,2),(1,2),(1,2)", "--at", "0,1,inf,-1", "--json").out)
    assert found["tau"] == pytest.approx([0, 1], abs=found["tau_error"])
    assert found["j"] == pytest.approx([1728, 0], abs=found["j_error"])
    assert found["at"] == [[0, 0], [1, 0], None, [-1, 0]]


def test_modulus_of_what_lmfdb_gives(covers):
    triple = "[Sym(4) | [2, 3, 4, 1], [3, 1, 4, 2], [3, 2, 4, 1]]"
    assert "--right-to-left" in covers("modulus", triple).err
    assert "j: 31.6" in covers("modulus", triple, "--right-to-left").out
    assert "j: 31.6" in covers("modulus", "4T5-4_4_3.1-a").out
    assert covers("modulus", "5T3-5_4.1_4.1").out.count("tau:") == 2


@pytest.mark.parametrize("options", [[], ["--orbit"], ["--true-shape"]])
def test_draw(covers, tmp_path, options):
    assert covers("draw", TRIPLE, "-o", tmp_path / "picture.png", *options).code == 0
    with Image.open(tmp_path / "picture.png") as image:
        assert image.convert("L").getextrema()[0] < 100


def test_draw_replaces_only_its_own_default_file(covers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert covers("draw", TRIPLE).code == covers("draw", "(1,2,3),(1,2)").code == 0
    (tmp_path / "dessin.svg").write_text("mine")
    assert covers("draw", TRIPLE).code == covers("draw", TRIPLE, "-o", "man.obj").code == 2
    assert (tmp_path / "dessin.svg").read_text() == "mine"
