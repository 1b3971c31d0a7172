"""Train a network of your own, in a loop of your own, on a folder of labelled meshes.

Run with a folder, or with none to use generated figures whose limbs are labelled 1.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch import nn

import geometry
import learning
from geometry.shapes import figure


def generate(folder: Path) -> Path:
    base = figure()
    reach = np.linalg.norm(base.vertices[base.faces].mean(axis=1), axis=1)
    for number, stretch in enumerate(np.random.default_rng(0).uniform(0.8, 1.2, (4, 3))):
        geometry.io.write_mesh(folder / f"{number}.off", geometry.Mesh(base.vertices * stretch, base.faces))
        np.savetxt(folder / f"{number}.txt", reach > np.median(reach), "%d")
    return folder


def main(folder: Path, cache: Path) -> None:
    torch.manual_seed(0)
    train = learning.SegmentationDataset(folder, "train", cache=cache, size=48, forms=1)
    held = learning.SegmentationDataset(folder, "validation", cache=cache, size=48, forms=1)

    # An ordinary CNN; one call puts it on the torus.
    network = nn.Sequential(
        nn.Conv2d(train.channels, 16, 3, padding=1),
        nn.ReLU(),
        nn.Conv2d(16, len(train.labels), 3, padding=1),
    )
    learning.make_periodic(network)

    optimiser = torch.optim.Adam(network.parameters(), 1e-2)
    draws = torch.utils.data.RandomSampler(train, num_samples=200)
    for images, classes in torch.utils.data.DataLoader(train, batch_size=4, sampler=draws):
        optimiser.zero_grad()
        nn.functional.cross_entropy(network(images), classes).backward()
        optimiser.step()

    image, _ = held[0]
    matrix, truth = held.surface(0)
    logits = learning.lift(network(image), matrix)  # (faces, classes), and differentiable
    print(f"{held.items[0].name}: {(logits.argmax(dim=1) == truth).float().mean():.1%} of faces are right")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]) if sys.argv[1:] else generate(Path(scratch)), Path(scratch) / ".cache")
