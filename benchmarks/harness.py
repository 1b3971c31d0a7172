"""Timing shared by the benchmarks."""

import json
import resource
import subprocess
import sys
import time
import timeit
from dataclasses import dataclass

COVERS = [sys.executable, "-m", "surface_covers"]


def best_of(function, repeats=5):
    """The least wall time of a few calls, in seconds."""
    return min(timeit.repeat(function, number=1, repeat=repeats))


@dataclass(frozen=True)
class Usage:
    wall: float
    cpu: float
    megabytes: float
    output: str


def process(argv, stdin=""):
    """Run a program to its end, and return its times, peak memory and standard output."""
    # A child starts with its parent's peak memory, so a small process in between does the measuring.
    words = [sys.executable, __file__, *map(str, argv)]
    done = subprocess.run(words, input=stdin, stdout=subprocess.PIPE, text=True, check=True)
    return Usage(*json.loads(done.stdout))


if __name__ == "__main__":
    start = time.perf_counter()
    output = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, text=True, check=True).stdout
    wall = time.perf_counter() - start
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(json.dumps([wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output]))
