"""Enumeration against the paper's Algorithm 2 in GAP, the other algebra commands, and the modulus's errors.

python -m benchmarks.algebra [--only whole|in-process|commands|modulus]

The first two parts need GAP (Debian's gap-core).
"""

import argparse
import re
import tempfile
import time
from pathlib import Path

import numpy as np

import geometry
import hurwitz
from benchmarks.harness import COVERS, process

PEER = Path(__file__).with_name("algorithm2.g")

WHOLE = ["[[1^5,5]^5]", "[[1^5,4]^6]"]
IN_PROCESS = [
    "[[1^2,7]^3]",
    "[[1,9]^3]",
    "[[1^4,6]^4]",
    "[[1^3,2]^10]",
    "[[1,5]^5]",
    "[[1^4,3],[1^3,2^2],[1,2,4],[7],[1^2,2,3],[1^5,2]]",
    "[[4,7],[1^3,2^4],[2,9]]",
    "[[11],[1^2,3^3],[1,4,6]]",
    "[[5,7],[1^2,2^5],[1^9,3],[1,3,8]]",
    "[[13],[1,2^6],[1,3^4]]",
    "[[3,4,7],[2^7],[1,3,5^2]]",
]
COMMANDS = [
    ["count", "[[1^5,5]^5]"],
    ["count", "[[1^24,6]^12]"],
    ["count", "[[1,4^16]^2,[1,2^32]]"],
    ["find", "[[1^949,51]^40]"],
    ["sample", "[[1^5,5]^5]", "-n", 1000],
    ["types", 18, "--points", 3, "--exceptional"],
    ["modulus", "(6,7,8,9,10),(1,7,3,4,9),(1,8,4,3,7),(2,5,4,7,6),(2,10,9,4,5)"],
    ["table", "--check"],
]

BELYI_MAPS = {"4T1-4_4_2.2": 1728, "4T5-4_4_3.1": 207646 / 6561, "5T4-5_5_2.2.1": 46969655 / 32768}
"""j-invariants from BelyiDB (Musty, Schiavone, Sijsling and Voight)."""

RANDOM_TYPES = ["[[1^3,9]^3]", "[[1^2,4]^4]", "[[1^2,3]^5]", "[[1^5,5]^5]", "[[1^3,3]^6]"]
MODULUS_CASES = 40


def gap(ramification):
    """GAP's whole process, and its own count of CPU seconds in the search."""
    partitions = [list(partition) for partition in hurwitz.to_type(ramification).partitions]
    usage = process(["gap", "-q", "-o", "4g", PEER], f"BenchLists({partitions}, true);\n")
    classes, milliseconds = re.search(r"classes=(\d+) cpu_ms=(\d+)", usage.output).groups()
    assert int(classes) == hurwitz.count(ramification).classes
    return usage, int(milliseconds) / 1000


def quickest(arguments, repeats):
    return min((process([*COVERS, *arguments]) for _ in range(repeats)), key=lambda usage: usage.cpu)


def show(name, usage):
    print(
        f"{name[:56]:56} {usage.wall:8.2f} s wall {usage.cpu:8.2f} s CPU {usage.megabytes:6.0f} MB",
        flush=True,
    )


def whole(output):
    ours = [quickest(["enumerate", ramification, "-o", output], 5) for ramification in WHOLE]
    theirs = [gap(ramification)[0] for ramification in WHOLE]
    for ramification, our, their in zip(WHOLE, ours, theirs, strict=True):
        show(f"enumerate {ramification}", our)
        show(f"GAP {ramification}", their)
    ratio = sum(usage.cpu for usage in theirs) / sum(usage.cpu for usage in ours)
    print(f"together: {ratio:.0f} times GAP, in CPU time")


def iterating_time(ramification):
    start = time.process_time()
    for _ in hurwitz.gluings(ramification):
        pass
    return time.process_time() - start


def in_process(output):
    for ramification in IN_PROCESS:
        our = min(iterating_time(ramification) for _ in range(3))
        _, their = gap(ramification)
        classes = hurwitz.count(ramification).classes
        print(f"{ramification:48} {classes:8} classes {our:6.3f} s, GAP {their:6.3f} s: {their / our:.1f}x")


def commands(output):
    for arguments in COMMANDS:
        show(" ".join(map(str, arguments)), quickest(arguments, 1))
    show("enumerate [[1^7,5]^6]", quickest(["enumerate", "[[1^7,5]^6]", "-o", output], 1))


def legendre_cases(rng):
    """Double covers, whose fourth point lies between 1e-5 and 1e5 from 0."""
    for _ in range(MODULUS_CASES):
        point = 10 ** rng.uniform(-5, 5) * np.exp(2j * np.pi * rng.random())
        j = 256 * (point**2 - point + 1) ** 3 / (point**2 * (point - 1) ** 2)
        yield "(1,2),(1,2),(1,2),(1,2)", [0, 1, "inf", point], j


def random_cases(rng):
    """Random covers at random points. The truth is the same method with more terms."""
    for case in range(MODULUS_CASES):
        (gluing,) = hurwitz.sample(RANDOM_TYPES[case % len(RANDOM_TYPES)], seed=case)
        points = rng.normal(size=(gluing.points, 2)) @ [1, 1j]
        yield gluing, points, geometry.torus_modulus(gluing, points, tolerance=1e-7).j


def modulus(output):
    rng = np.random.default_rng(0)
    belyi = [(label, None, j) for label, j in BELYI_MAPS.items()]
    for name, cases in (
        ("Belyi maps", belyi),
        ("Legendre", legendre_cases(rng)),
        ("random", random_cases(rng)),
    ):
        rows = []
        for gluing, points, j in cases:
            start = time.process_time()
            found = geometry.torus_modulus(gluing, points)
            error = abs(found.j - j)
            rows.append([error / max(abs(j), 1728), error / found.j_error, time.process_time() - start])
        error, share, seconds = np.max(rows, axis=0)
        print(
            f"{name:12} {len(rows):3} cases; at worst an error of {error:.1e}, "
            f"{share:.3f} of its estimate, and {seconds:.2f} s"
        )


PARTS = {"whole": whole, "in-process": in_process, "commands": commands, "modulus": modulus}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS)
    only = parser.parse_args().only
    with tempfile.TemporaryDirectory() as folder:
        for name in [only] if only else PARTS:
            PARTS[name](Path(folder, "classes.npy"))


if __name__ == "__main__":
    main()
