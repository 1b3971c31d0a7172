"""Enumeration against the paper's Algorithm 2 in GAP, and the times of the other algebra commands.

python -m benchmarks.algebra ../shared/peers/algorithm2.g
"""

import argparse
import re
import tempfile
import time
from pathlib import Path

import hurwitz
from benchmarks.harness import COVERS, process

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
    ["find", "[[1^949,51]^40]"],
    ["sample", "[[1^5,5]^5]", "-n", 1000],
    ["orbits", "[[1^5,5]^5]"],
    ["orbits", "[[1^5,4]^6]"],
    ["table", "--check"],
]


def gap(script, kind):
    """GAP's whole process, its own count of CPU seconds in the search, and the classes it found."""
    partitions = [list(partition) for partition in hurwitz.Ramification.parse(kind).partitions]
    usage = process(["gap", "-q", "-o", "4g", script], f"BenchLists({partitions}, true);\n")
    classes, milliseconds = re.search(r"classes=(\d+) cpu_ms=(\d+)", usage.output).groups()
    assert int(classes) == hurwitz.count(kind).classes
    return usage, int(milliseconds) / 1000


def quickest(arguments, repeats):
    return min((process([*COVERS, *arguments]) for _ in range(repeats)), key=lambda usage: usage.wall)


def in_process(kind):
    start = time.process_time()
    for _ in hurwitz.gluings(kind):
        pass
    return time.process_time() - start


def show(name, usage):
    print(f"{name:56} {usage.wall:8.2f} s wall {usage.cpu:8.2f} s CPU {usage.megabytes:6.0f} MB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("script", help="Algorithm 2 in GAP, which defines BenchLists")
    parser.add_argument("--only", choices=["whole", "in-process", "commands"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        output = ["-o", Path(folder, "classes.npy")]
        if options.only in (None, "whole"):
            ours = [quickest(["enumerate", kind, *output], 5) for kind in WHOLE]
            theirs = [gap(options.script, kind)[0] for kind in WHOLE]
            for kind, our, their in zip(WHOLE, ours, theirs, strict=True):
                show(f"enumerate {kind}", our)
                show(f"GAP {kind}", their)
            for clock in ("wall", "cpu"):
                gap_time, our_time = (sum(getattr(usage, clock) for usage in side) for side in (theirs, ours))
                print(f"together, {clock}: {gap_time / our_time:.0f} times GAP")
        if options.only in (None, "in-process"):
            for kind in IN_PROCESS:
                our, their = min(in_process(kind) for _ in range(3)), gap(options.script, kind)[1]
                classes = hurwitz.count(kind).classes
                print(f"{kind:48} {classes:8} classes {our:6.3f} s, GAP {their:6.3f} s: {their / our:.1f}x")
        if options.only in (None, "commands"):
            for arguments in COMMANDS:
                show(" ".join(map(str, arguments)), quickest(arguments, 2))
            show("enumerate [[1^7,5]^6]", quickest(["enumerate", "[[1^7,5]^6]", *output], 1))
            for workers in (1, 2):
                arguments = ["enumerate", "[[1,2,10]^2,[13]]", "--workers", workers]
                show(" ".join(map(str, arguments)), quickest([*arguments, *output], 1))


if __name__ == "__main__":
    main()
