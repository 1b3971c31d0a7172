"""Nielsen classes against MapClass's recorded times, and labels against GAP in the same run.

python -m benchmarks.groups

MapClass is not run. Its times are those recorded in tests/hurwitz/groups/nielsen.json, on a like machine.
"""

import json
import random
import shutil
import time
from pathlib import Path

import hurwitz
from benchmarks.harness import COVERS, process
from hurwitz.groups import naming

TRUTH = Path(__file__).parents[1] / "tests" / "hurwitz" / "groups"
REPEATS = 3

LARGER = [
    ["--group", "M23", "--classes", "2A,2A,3A,5A"],
    ["--group", "M23", "--classes", "3A^4"],
    ["--group", "M24", "--classes", "2A^3,12B"],
    ["--group", "M24", "--classes", "4A,12B,23A"],
    ["--group", "A8", "--classes", "3A^7"],
    ["--group", "D101", "--classes", "2A^4"],
    ["--group", "M23", "[[1^7,2^8]^2,[1^5,3^6],[1^3,5^4]]"],
    ["[[1,4^16]^2,[1,2^32]]"],
]


def orbits(arguments, repeats):
    """The quickest of a few runs of `covers orbits`, and what it printed."""
    runs = [process([*COVERS, "orbits", *arguments, "--json"]) for _ in range(repeats)]
    return min(runs, key=lambda run: run.cpu), json.loads(runs[0].output)


def against_mapclass():
    print("| Group | Points | Orbits | `covers orbits` | Memory | MapClass, as recorded | Ratio |")
    print("|---|---|---|---|---|---|---|")
    ours = 0
    theirs = 0
    for case in json.loads((TRUTH / "nielsen.json").read_bytes())["inner"]:
        usage, found = orbits(["--group", case["group"], "--classes", case["classes"]], REPEATS)
        assert found["full_braid_orbit_sizes"] == case["orbit_sizes"] and found["certified"]
        recorded = case["mapclass_seconds"]
        points = hurwitz.to_type(found["type"]).points
        sizes = ", ".join(map(str, case["orbit_sizes"])) or "none"
        times = f"{usage.cpu:.2f} | {usage.megabytes:.0f} MB | {recorded:.2f} | {recorded / usage.cpu:.1f}"
        print(f"| {case['name']} | {points} | {sizes} | {times} |")
        ours += usage.cpu
        theirs += recorded
    print(f"| Together | | | {ours:.2f} | | {theirs:.1f} | {theirs / ours:.0f} |\n")


def larger_cases():
    seed = json.loads((TRUTH / "nielsen.json").read_bytes())["reduced_curves"]["M23_2A_2A_3A_5A"]["seed"]
    print("| `covers orbits` | Classes | Orbits | Time | Memory |\n|---|---|---|---|---|")
    for arguments in [*LARGER, ["--gluing", seed]]:
        usage, found = orbits(arguments, 1)
        shown = " ".join(arguments).replace(seed, "TUPLE_IN_M23")
        counts = f"{found['classes']:,} | {len(found['orbits']):,}"
        print(f"| `{shown}` | {counts} | {usage.cpu:.2f} | {usage.megabytes:.0f} MB |")
    print()


def labels_against_gap():
    """Every transitive group of degree 2 to 15, with its sheets renamed at random."""
    rng = random.Random(0)
    labels = list(json.loads(Path(naming.__file__).with_name("transitive.json").read_bytes()))[1:]
    gluings = []
    for label in labels:
        group = hurwitz.to_group(label)
        gluings.append(
            hurwitz.to_gluing(group.generators).conjugate(rng.sample(range(group.degree), group.degree))
        )

    start = time.process_time()
    found = [hurwitz.monodromy(gluing).label for gluing in gluings]
    ours = time.process_time() - start
    assert found == labels
    print(f"Labels of {len(labels)} groups, in process: {ours:.2f} s")
    if shutil.which("gap"):
        groups = ",".join(f"Group({gluing})" for gluing in gluings)
        timed = "start := Runtime();; List(groups, TransitiveIdentification);; Print(Runtime() - start);"
        theirs = int(process(["gap", "-q"], f"groups := [{groups}];; {timed}").output) / 1000
        print(f"GAP's TransitiveIdentification: {theirs:.2f} s, which is {theirs / ours:.1f} times as long")


def passports():
    """Every passport of BelyiDB: the number of covers with each group, for each triple of partitions."""
    rows = json.loads((TRUTH / "passports.json").read_bytes())["passports"]
    start = time.process_time()
    for partitions, expected in rows:
        groups = hurwitz.braid_orbits(hurwitz.Ramification(partitions)).monodromy_groups()
        found = {group.label: classes for group, classes in groups.items()}
        assert found == {label: size or found[label] for label, size in expected.items()}
    count = sum(len(expected) for _, expected in rows)
    print(
        f"BelyiDB's {count:,} passports of {len(rows):,} types all agree: {time.process_time() - start:.1f} s"
    )


if __name__ == "__main__":
    against_mapclass()
    larger_cases()
    labels_against_gap()
    passports()
