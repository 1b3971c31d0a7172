"""Timing shared by the benchmarks."""

import os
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
    start = time.perf_counter()
    pipe = subprocess.PIPE
    with subprocess.Popen([str(word) for word in argv], stdin=pipe, stdout=pipe, text=True) as child:
        child.stdin.write(stdin)
        child.stdin.close()
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), argv)
    return Usage(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)
