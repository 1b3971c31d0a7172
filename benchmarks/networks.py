"""The smallest model of each timm family on a torus: it commutes with shifts, or is refused by name.

    python -m benchmarks.networks [MODEL ...]

Each verdict of `check_network` is set beside a direct test in double precision, in which every
parameter is disturbed so that no branch is switched off. No weights are downloaded.
"""

import re
import sys
import time
from collections import Counter

import timm
import torch

from hurwitz.errors import InputError
from learning.nn.checking import check_network, stated_stride
from learning.nn.periodic import make_periodic

SIZE = 96
"""Three strides of 32: with two, a shift to the left is also one to the right."""
LARGEST_SIZE = 256
MOST_PARAMETERS = 130e6
"""A family with no smaller model is passed over."""
COUNTED = 5
"""Models of a family whose parameters are counted: the first by the sizes that their names state."""
SIZE_WORDS = ["test", "zepto", "atto", "femto", "pico", "nano", "xxs", "xxt", "xs", "xt", "tiny", "small"]
EXACT = 1e-6
"""Some models compute their attention in single precision, whatever they are given."""


def stated_size(name):
    word = next((rank for rank, word in enumerate(SIZE_WORDS) if word in name), len(SIZE_WORDS))
    return word, [int(number) for number in re.findall(r"\d+", name)]


def parameters(name):
    with torch.device("meta"):
        return sum(table.numel() for table in timm.create_model(name, num_classes=10).parameters())


def smallest_models():
    for family in timm.list_modules():
        names = sorted(timm.list_models(module=family), key=stated_size)[:COUNTED]
        count, name = min((parameters(name), name) for name in names)
        if count <= MOST_PARAMETERS:
            yield name
        else:
            print(f"{family}: passed over; {name} has {count / 1e6:.0f} million parameters")


@torch.no_grad()
def disturb(model):
    for table in model.parameters():
        spread = table.std() if table.numel() > 1 else 0
        table += torch.randn_like(table) * (0.1 * spread if spread > 1e-4 else 0.05)


@torch.no_grad()
def shift_error(model, size, stride):
    """How far the last feature map and the logits are from commuting with a shift, relative to their size."""
    if size % stride:
        size = 3 * stride
    image = torch.randn(1, 3, size, size, dtype=torch.float64)
    features = model.forward_features(torch.cat([image, image.roll((stride, -stride), (2, 3))]))
    logits = model.forward_head(features)
    error = (logits[0] - logits[1]).abs().max() / logits.abs().max()
    if isinstance(features, torch.Tensor) and features.ndim == 4:
        axes = (1, 2) if features.shape[2] == features.shape[3] else (0, 1)
        step = features.shape[2] * stride // size
        moved = features[0].roll((step, -step), axes)
        error = max(error, (moved - features[1]).abs().max() / features.abs().max())
    return float(error)


def verdict(name, size=SIZE):
    """A model that cannot run at this size is tried at its own too, where it might be wrongly accepted."""
    torch.manual_seed(0)
    model = make_periodic(timm.create_model(name, num_classes=10))
    start = time.process_time()
    try:
        check_network(model, name, 3, size)
    except InputError as error:
        own = model.pretrained_cfg["input_size"][-1]
        if "cannot run" in str(error) and size < own <= LARGEST_SIZE:
            return verdict(name, own)
        return "refused", str(error).partition(";")[0]
    seconds = time.process_time() - start
    disturb(model.double().eval())
    error = shift_error(model, size, stated_stride(model))
    if error >= EXACT and size % (2 * stated_stride(model)) == 0:
        error = shift_error(model, size, 2 * stated_stride(model))
    details = f"{name} at {size} pixels, error {error:.0e}; checked in {seconds:.2f} s"
    return "right" if error < EXACT else "WRONG", details


if __name__ == "__main__":
    totals = Counter()
    for name in sys.argv[1:] or smallest_models():
        outcome, details = verdict(name)
        totals[outcome] += 1
        print(f"{outcome}: {details}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in totals.items()))
    sys.exit(totals["WRONG"] > 0)
