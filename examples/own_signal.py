"""Regress a value at each vertex from a signal of your own, with meshes in memory.

Each generated figure has a temperature that varies over its skin. The target, its heat loss, grows with
the temperature and is larger towards the ends of the limbs, so the network needs both signal and shape.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import geometry
import learning
from geometry.shapes import figure


def subject(seed: int) -> tuple[geometry.Mesh, np.ndarray, np.ndarray]:
    """A mesh, and the temperature and heat loss at its vertices."""
    generator = np.random.default_rng(seed)
    base = figure()
    temperature = 34 + np.sin(base.vertices @ generator.normal(0, 2, (3, 4))).sum(axis=1)
    reach = np.linalg.norm(base.vertices, axis=1)
    heat_loss = (temperature - 28) * (1 + reach / reach.max())
    return geometry.Mesh(base.vertices * generator.uniform(0.8, 1.2, 3), base.faces), temperature, heat_loss


def main(folder: Path, steps: int = 200) -> None:
    samples = []
    for seed in range(6):
        mesh, temperature, heat_loss = subject(seed)
        split = "train" if seed else "test"
        samples.append(
            learning.Sample(
                f"subject {seed}", mesh, split, target=heat_loss, inputs={"temperature": temperature}
            )
        )

    # Smaller than the quick preset, so that this takes seconds.
    small = {"size": 32, "widths": (16, 32), "maps": 1, "votes": 2, "steps": steps, "rate": 0.02}
    report = learning.train(samples, out=folder / "run", task="regression", cache=folder / "cache", **small)
    print(f"test subject: RMSE {report.rmse:.2f}, correlation {report.correlation:.3f}")

    mesh, temperature, heat_loss = subject(seed=100)
    prediction = learning.load(folder / "run").predict(mesh, inputs={"temperature": temperature})
    print(f"new subject: correlation {np.corrcoef(prediction.vertices, heat_loss)[0, 1]:.3f}")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
