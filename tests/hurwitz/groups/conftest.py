import json
import shutil
import subprocess

import pytest

PRELUDE = """
SetPrintFormattingStatus("*stdout*", false);;
Json := function(value)
    if IsPerm(value) then
        return Concatenation("\\"", String(value), "\\"");
    elif IsList(value) then
        return Concatenation("[", JoinStringsWithSeparator(List(value, Json), ","), "]");
    fi;
    return String(value);
end;;
Answer := function(value) Print(Json(value), "\\n"); end;;
"""


@pytest.fixture(scope="session")
def run_gap():
    """run_gap(program, *packages) returns what GAP prints."""
    if not shutil.which("gap"):
        pytest.skip("needs GAP")

    def run(program, *packages):
        loads = "".join(
            f'if LoadPackage("{name}", false) = fail then QuitGap(77); fi;\n' for name in packages
        )
        done = subprocess.run(
            ["gap", "-q", "-A", "--quitonbreak"], input=loads + program, text=True, capture_output=True
        )
        if done.returncode == 77:
            pytest.skip(f"needs GAP's packages {', '.join(packages)}")
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def gap(run_gap):
    """gap(program, *packages) returns each value that the program gives to Answer. Permutations are text."""
    return lambda program, *packages: list(
        map(json.loads, run_gap(PRELUDE + program, *packages).splitlines())
    )
