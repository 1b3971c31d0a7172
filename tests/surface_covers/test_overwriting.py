"""No command destroys a user's file. Each is run as a user would run it, with files put in its way."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import geometry
from geometry.io import write_mesh, write_signal
from surface_covers.main import covers as command_group
from surface_covers.main import run

MAP = "--type [[2]^4] --method harmonic --size 8"
TRAINING = "--set steps=1 --set size=32 --set widths=8,16 --set maps=1 --set votes=1 --set batch=2"

NAMED = [
    "find [[3]^3] -o out/a.txt",
    "sample [[3]^3] -o out/a.jsonl",
    "enumerate [[3]^3] -o out/a.npy",
    "draw (1,2,3),(1,2,3),(1,2,3) -o out/a.svg",
    f"flatten ball.obj {MAP} --preview -o out/a.npz",
    "lift ball.npz ball.npz -o out/a.gii",
    "export ball.npz -o out/a.obj",
    "export ball.npz -o out/a.glb",
    "unwrap ball.obj --size 16 -o out/a.png",
    "paint ball.obj ball.npz picture.png -o out/a.ply",
    "raycast ball.obj --size 8 --preview -o out/a.npz",
    "cycles edges.txt -o out/a.json",
    "match ball.obj ball.obj -o out/a.txt",
]
"""Commands whose last word names one file."""

INTO_FOLDERS = [
    "table --max-points 3 --max-degree 3 -o out",
    "demo -o out",
    f"flatten ball.obj parts/test {MAP} --preview -o out",
    "distortion ball.obj -o out",
    "raycast ball.obj --size 8 --preview -o out",
    f"train parts {TRAINING} -o out",
    "predict run ball.obj --picture -o out",
    "evaluate run parts -o out",
]

TOO_SLOW = {
    "defaults -o out": ["defaults.json", "defaults.md"],
    "reproduce humans --data parts -o out": ["metrics.json", "table.md", "curves.png"],
}
"""Commands that are only ever refused here, with names that they write."""


@pytest.fixture(scope="module")
def material(tmp_path_factory):
    folder = tmp_path_factory.mktemp("material")
    ball = geometry.shapes.sphere(1)
    write_mesh(folder / "ball.obj", ball)
    geometry.save_map(folder / "ball.npz", geometry.flatten(ball), np.ones((16, 16)))
    Image.new("RGB", (16, 16), "red").save(folder / "picture.png")
    (folder / "edges.txt").write_text("0 1\n1 2\n2 0\n")
    for number in range(4):
        egg = geometry.Mesh(ball.vertices * [1, 1, 1.5 + number / 10], ball.faces)
        write_mesh(folder / "parts" / ("train" if number else "test") / f"{number}.off", egg)
        write_signal(folder / "parts" / "seg" / f"{number}.txt", 1 + (egg.centres[:, 2] > 0))
    return folder


@pytest.fixture
def workplace(command, material, monkeypatch):
    """The material's folder, with no outputs in it, and with a trained run if the command needs one."""
    monkeypatch.chdir(material)
    monkeypatch.setenv("COVERS_CACHE", str(material / ".cache"))
    shutil.rmtree("out", ignore_errors=True)
    if command.startswith(("train", "predict", "evaluate", "reproduce")):
        for module in "torch", "timm", "accelerate", "safetensors":
            pytest.importorskip(module)
    if " run " in command and not Path("run").exists():
        assert run(f"train parts {TRAINING} -o run".split()) == 0


def outputs():
    """The visible files under out/."""
    files = [path for path in sorted(Path("out").rglob("*")) if path.is_file()]
    return [path for path in files if not any(part.startswith(".") for part in path.parts)]


def assert_refused(covers, command, path, content=b"the user's own"):
    shutil.rmtree("out", ignore_errors=True)
    path.parent.mkdir(parents=True)
    path.write_bytes(content)
    result = covers(*command.split())
    assert path.read_bytes() == content, path
    assert result.code == 2 and (path.name in result.err or "choose a new folder" in result.err), path


def test_every_command_that_writes_is_tried():
    tried = {command.split()[0] for command in [*NAMED, *INTO_FOLDERS, *TOO_SLOW]}
    commands = command_group.commands
    assert tried == {
        name for name in commands if any("-o" in option.opts for option in commands[name].params)
    }


@pytest.mark.parametrize("command", NAMED + INTO_FOLDERS, ids=lambda command: command[:40])
def test_only_our_own_files_are_replaced(covers, command, workplace):
    assert covers(*command.split()).code == 0
    written = outputs()
    assert written
    # After a move, nothing but their content says that the files are ours.
    Path("out").rename("moved")
    again = covers(*command.replace("-o out", "-o moved").split())
    shutil.rmtree("moved")
    assert again.code == 0, again.err
    for path in written:
        if path != Path(command.split()[-1]):
            assert_refused(covers, command, path)


@pytest.mark.parametrize("command", NAMED)
def test_a_named_output_is_never_a_users_mesh(covers, command, workplace):
    start, _, own = command.rpartition(" ")
    for name in "chair.obj", "chair.glb", "chair.ply":
        assert_refused(covers, f"{start} out/{name}", Path("out", name), Path("ball.obj").read_bytes())
        assert outputs() == [Path("out", name)]
    assert_refused(covers, f"{start} out/thesis.docx", Path("out/thesis.docx"))
    if own.endswith(".npz"):
        np.savez("mesh.npz", vertices=np.eye(3), faces=[[0, 1, 2]])
        assert_refused(covers, command, Path(own), Path("mesh.npz").read_bytes())


@pytest.mark.parametrize("command", TOO_SLOW)
def test_long_jobs_refuse_before_they_start(covers, command, workplace):
    for name in TOO_SLOW[command]:
        assert_refused(covers, command, Path("out", name))


@pytest.mark.parametrize(
    "command",
    [
        "export ball.npz -o ball.obj",
        "lift ball.npz ball.npz -o ball.npz",
        f"flatten ball.npz {MAP} -o ball.npz",
        "paint ball.obj ball.npz picture.png -o picture.png",
        "cycles edges.txt -o edges.txt",
    ],
)
def test_inputs_and_source_meshes_are_kept(covers, command, workplace):
    path = Path(command.split()[-1])
    before = path.read_bytes()
    assert covers(*command.split()).code == 2 and path.read_bytes() == before
