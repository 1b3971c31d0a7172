"""Speed of periodic padding, of lifting, and of a training step of segmentation.

Usage: python -m benchmarks.training DATA, where DATA holds human_seg and human_sig17_samples.
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from torch import nn

import geometry
import learning
from benchmarks.harness import best_of
from learning.nn import unets
from learning.tasks.segmentation import PRESETS
from learning.training.processes import accelerator, autocast, on_device

STEPS = 50


def seconds(forward):
    """Wall time of a forward and backward pass."""

    def step():
        forward().sum().backward()
        if torch.cuda.is_available():
            torch.cuda.synchronize()

    step()
    return best_of(step, 10)


def padding():
    """A pass of the quick preset's U-Net, beside zero padding and torch's circular padding."""
    image, times = torch.randn(8, 64, 64, 49, device=accelerator().device).permute(0, 3, 1, 2), {}
    for mode in ("zeros", "circular", "make_periodic"):
        network = on_device(unets.unet("unet", PRESETS["quick"].widths, 49, 8, False)[0])
        if mode == "make_periodic":
            learning.make_periodic(network)
        for layer in network.modules():
            if mode == "circular" and isinstance(layer, nn.Conv2d) and any(layer.padding):
                layer.padding_mode = mode
        times[mode] = seconds(lambda network=network: autocast()(network)(image))
    for mode, time in times.items():
        print(f"padding, {mode}: {time * 1000:.1f} ms, {time / times['zeros']:.2f} x zeros")


def lifting(data):
    """Eight channels of a 512 x 512 image to 20,096 faces, beside torch's sparse product."""
    matrix = geometry.flatten(data / "human_sig17_samples/2.off").lift_matrix(512).astype("float32")
    image = torch.randn(512, 512, 8, device=accelerator().device, requires_grad=True)
    matrix.sum_duplicates()
    sparse = torch.sparse_csr_tensor(
        matrix.indptr, matrix.indices, matrix.data, matrix.shape, device=image.device
    )
    ours = seconds(lambda: learning.lift(image.permute(2, 0, 1), matrix))
    peer = seconds(lambda: sparse @ image.flatten(0, 1))
    print(f"lift: {ours * 1000:.1f} ms, {peer / ours:.1f} x as fast as torch's CSR product")


def quick(data):
    """The trainer's own rate, on 24 simplified humans and on two at full resolution."""
    with TemporaryDirectory() as scratch:
        (simplified := Path(scratch, "simplified")).mkdir()
        for mesh in sorted((data / "human_seg/train").iterdir())[::16]:
            shutil.copy(mesh, simplified)
            shutil.copy(data / "human_seg/seg" / f"{mesh.stem}.eseg", simplified)
        for folder in (simplified, data / "human_sig17_samples"):
            short = {"steps": STEPS, "epochs": 1, "votes": 1, "maps": 2, "forms": 2, "cache": Path(scratch)}
            facts = learning.train(folder, "quick", Path(scratch, f"run-{folder.name}"), **short)["training"]
            rate, loading = facts["examples_per_second"], facts["loading_share"]
            print(f"quick, {folder.name}, on {facts['device']}: {rate:.1f} images/s, {loading:.1%} loading")


if __name__ == "__main__":
    data = Path(sys.argv[1])
    padding()
    lifting(data)
    quick(data)
