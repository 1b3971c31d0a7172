"""Small data sets, and runs on them, that the tests of several folders share."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import geometry
from geometry.io import write_mesh
from geometry.shapes import sphere

SMALL = {
    "size": 32,
    "widths": (8, 16),
    "steps": 60,
    "epochs": 2,
    "batch": 4,
    "maps": 1,
    "votes": 2,
    "rate": 0.02,
}


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COVERS_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def learning_extra():
    for module in ("torch", "accelerate", "safetensors", "timm"):
        pytest.importorskip(module)


@pytest.fixture(scope="session")
def small():
    """Settings under which a dense task trains in a second."""
    return SMALL | {"forms": 1}


@pytest.fixture(scope="session")
def sets():
    """sets(steps=5) is the words --set steps=5."""

    def words(**settings):
        texts = {name: ",".join(map(str, v)) if isinstance(v, tuple) else v for name, v in settings.items()}
        return [word for name, text in texts.items() for word in ("--set", f"{name}={text}")]

    return words


@pytest.fixture(scope="session")
def egg():
    """egg(seed) is a long, uneven shape, and its faces' labels: 10 at its ends and 3 between them."""

    def make(seed):
        ball = sphere(2)
        generator = np.random.default_rng(seed)
        points = ball.vertices * (1 + 0.02 * generator.normal(size=(len(ball.vertices), 1)))
        points = Rotation.random(random_state=seed).apply(points * [1, 1.2, generator.uniform(2.5, 3)])
        ends = np.abs(ball.centres[:, 2]) > 0.5
        return geometry.Mesh(points * 10.0 ** (seed % 5), ball.faces), np.where(ends, 10, 3)

    return make


@pytest.fixture(scope="session")
def eggs(egg, tmp_path_factory):
    """A folder of four training eggs and one test egg."""
    folder = tmp_path_factory.mktemp("eggs")
    for seed in range(5):
        mesh, labels = egg(seed)
        path = folder / ("train" if seed else "test") / f"egg{seed}.off"
        write_mesh(path, mesh)
        np.savetxt(path.with_suffix(".txt"), labels, "%d")
    (folder / "classes.txt").write_text("middle\n$end_\n")
    return folder


@pytest.fixture(scope="session")
def trained(learning_extra, eggs, small, tmp_path_factory):
    """A segmentation run on the eggs."""
    import learning

    out = tmp_path_factory.mktemp("run")
    learning.train(eggs, "quick", out, **small)
    return out
