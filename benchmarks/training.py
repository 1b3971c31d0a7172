"""Speed of periodic padding, of lifting, and of a training step of each segmentation preset.

Usage: python -m benchmarks.training DATA [PRESET...], where DATA holds human_seg and human_sig17_samples.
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
from learning.processes import accelerator, autocast
from learning.segmentation import networks
from learning.segmentation.recipes import PRESETS
from learning.trainer import on_device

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
    image, times = torch.randn(8, 64, 64, 34, device=accelerator().device).permute(0, 3, 1, 2), {}
    for mode in ("zeros", "circular", "make_periodic"):
        network = on_device(networks.build("unet", PRESETS["quick"].widths, 34, 8, False)[0])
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


def preset(data, name):
    """The trainer's own rate: `paper` on the two full-resolution humans, the others on 24 simplified ones."""
    with TemporaryDirectory() as scratch:
        folder, settings = Path(scratch, "data"), {"steps": STEPS, "epochs": 1, "votes": 1, "maps": 2}
        if name == "paper":
            shutil.copytree(data / "human_sig17_samples", folder)
            settings["steps"] = STEPS if torch.cuda.is_available() else 3
        else:
            folder.mkdir()
            for mesh in sorted((data / "human_seg/train").iterdir())[::16]:
                shutil.copy(mesh, folder)
                shutil.copy(data / "human_seg/seg" / f"{mesh.stem}.eseg", folder)
        facts = learning.train(folder, name, Path(scratch, "run"), cache=Path(scratch), **settings)[
            "training"
        ]
    step = facts["training_seconds"] / facts["steps"]
    print(
        f"{name} on {facts['device']}: {facts['examples_per_second']:.2f} images/s, "
        f"{facts['loading_share']:.1%} loading, {PRESETS[name].schedule.steps * step / 60:,.1f} minutes"
    )


if __name__ == "__main__":
    data, names = Path(sys.argv[1]), sys.argv[2:]
    if not names:
        padding()
        lifting(data)
    for name in names or ["quick", "cpu"]:
        preset(data, name)
