"""Speed of training and predicting, each beside a peer in the same run.

Usage: python -m benchmarks.training [PART ...] [--data DATA]

Only the part `quick` needs DATA, which holds human_seg. To time `muon` as on a CPU without bfloat16, set
ONEDNN_MAX_CPU_ISA=AVX2 ATEN_CPU_CAPABILITY=avx2 MKL_ENABLE_INSTRUCTIONS=AVX2.
"""

import argparse
import os
import shutil
import time
import timeit
import warnings
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from torch import nn

import geometry
import learning
from geometry.shapes import figure, subdivide
from geometry.simplify import simplified
from learning.nn.unets import unet
from learning.tasks.segmentation import PRESETS
from learning.training.optimisers import build_optimiser
from learning.training.processes import accelerator, autocast, on_device
from learning.training.settings import Schedule

QUICK = PRESETS["quick"]
CHANNELS = 49
CLASSES = 8


def cpu_seconds(function, repeats=5):
    """The least CPU time of a few calls, after one to warm up. On a GPU it is wall time."""
    on_gpu = torch.cuda.is_available()

    def call():
        function()
        if on_gpu:
            torch.cuda.synchronize()

    call()
    return min(
        timeit.repeat(
            call, timer=time.perf_counter if on_gpu else time.process_time, number=1, repeat=repeats
        )
    )


def quick_network():
    return on_device(unet("unet", QUICK.widths, CHANNELS, CLASSES, pretrained=False)[0])


def padding(_):
    """A forward and backward pass of the quick preset's U-Net, beside zero and circular padding."""
    image = torch.randn(8, 64, 64, CHANNELS, device=accelerator().device).permute(0, 3, 1, 2)
    times = {}
    for mode in ("zeros", "circular", "make_periodic"):
        network = quick_network()
        if mode == "make_periodic":
            learning.make_periodic(network)
        for layer in network.modules():
            if mode == "circular" and isinstance(layer, nn.Conv2d) and any(layer.padding):
                layer.padding_mode = mode
        times[mode] = cpu_seconds(lambda network=network: autocast()(network)(image).sum().backward())
    for mode, seconds in times.items():
        print(f"padding, {mode}: {seconds * 1000:.1f} ms, {seconds / times['zeros']:.2f} x zeros")


def lifting(_):
    """Eight channels of a 512 x 512 image to the faces, with the gradient, beside torch's sparse product."""
    warnings.filterwarnings("ignore", "Sparse")
    matrix = geometry.flatten(subdivide(figure())).lift_matrix(512).astype("float32")
    matrix.sum_duplicates()
    image = torch.randn(512, 512, CLASSES, device=accelerator().device, requires_grad=True)
    sparse = torch.sparse_csr_tensor(
        matrix.indptr, matrix.indices, matrix.data, matrix.shape, device=image.device
    )
    ours = cpu_seconds(lambda: learning.lift(image.permute(2, 0, 1), matrix).sum().backward())
    peer = cpu_seconds(lambda: (sparse @ image.flatten(0, 1)).sum().backward())
    print(f"lift to {matrix.shape[0]:,} faces: {ours * 1000:.1f} ms; torch's takes {peer / ours:.1f} x")


def muon(_):
    """One step of the optimiser on the quick preset's U-Net, beside timm's Muon."""
    from timm.optim import Muon

    network = quick_network()
    gradients = [torch.randn_like(parameter) for parameter in network.parameters()]

    def step(optimiser):
        for parameter, gradient in zip(network.parameters(), gradients, strict=True):
            parameter.grad = gradient.clone()
        optimiser.step()

    precision = "fp32" if "ONEDNN_MAX_CPU_ISA" in os.environ else "auto"
    ours = cpu_seconds(
        partial(step, build_optimiser(network, Schedule(1, optimiser="muon", precision=precision)))
    )
    peer = cpu_seconds(partial(step, Muon(network.parameters(), nesterov=True)))
    print(f"muon: {ours * 1000:.0f} ms; timm's takes {peer / ours:.1f} x")


def predict(_):
    """A warm prediction by the quick preset, beside one default map of the same mesh."""
    base = figure()
    labels = base.centres[:, 0] > 0
    samples = [
        learning.Sample(f"{n}", (base.vertices * [1, 1, 1 + n], base.faces), target=labels) for n in range(2)
    ]
    with TemporaryDirectory() as scratch:
        learning.train(samples, out=Path(scratch, "run"), cache=scratch, steps=1, maps=1, forms=1)
        model = learning.load(Path(scratch, "run"))
    fine = subdivide(subdivide(base))
    for vertices in (750, 4000, 7000, 50_000):
        mesh = simplified(fine, vertices).mesh
        arrays = (mesh.vertices, mesh.faces)
        ours = cpu_seconds(partial(model.predict, arrays), 2)
        peer = cpu_seconds(partial(geometry.flatten, arrays), 2)
        print(f"predict, {len(mesh.vertices):,} vertices: {ours:.2f} s, {ours / peer:.1f} x one default map")


def quick(data):
    """The share of preparation in a quick run on the humans, from a tenth of the meshes and steps."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "humans")
        for split in ("train", "test"):
            (folder / split).mkdir(parents=True)
            for mesh in sorted((data / "human_seg" / split).iterdir())[::10]:
                shutil.copy(mesh, folder / split)
                shutil.copy(data / "human_seg/seg" / f"{mesh.stem}.eseg", folder / split)
        short = {"steps": QUICK.schedule.steps // 10, "epochs": 1, "workers": 1}
        report = learning.train(folder, out=Path(scratch, "run"), cache=Path(scratch, "cache"), **short)
    training = report.training
    share = report.preparation_seconds / report.seconds
    print(
        f"quick on {training['device']}: preparation {share:.0%} of the run; "
        f"{training['examples_per_second']:.1f} images/s, {training['loading_share']:.1%} of it loading"
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (padding, lifting, muon, predict, quick)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--data", type=Path)
    arguments = parser.parse_args()
    possible = [name for name in parts if arguments.data or name != "quick"]
    for name in arguments.parts or possible:
        if name not in possible:
            parser.error(f"choose from {', '.join(possible)}; quick needs --data")
        parts[name](arguments.data)
