import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from hurwitz import batch
from hurwitz.batch_files import convert
from hurwitz.errors import InputError
from hurwitz.files import atomic
from surface_covers.options import report


@pytest.fixture
def shout():
    def shout(source, target):
        text = source.read_text()
        if text == "bad":
            raise InputError("not a word")
        with atomic(target) as path:
            path.write_text(text.upper())
            if text == "huge":
                raise OSError(errno.ENOSPC, "No space left on device")
        return len(text)

    return shout


def write(folder, **texts):
    folder.mkdir(exist_ok=True)
    for name, text in texts.items():
        (folder / f"{name}.txt").write_text(text)
    return [folder / f"{name}.txt" for name in texts]


@pytest.mark.parametrize("workers", [1, 2])
def test_outcomes_keep_their_order_past_a_failure(workers):
    outcomes = list(batch.run(lambda n: 12 // n, [4, 0, 3, 2], workers=workers))
    assert [(o.job, o.value) for o in outcomes] == [(4, 3), (0, None), (3, 4), (2, 6)]
    assert [o.error is None for o in outcomes] == [True, False, True, True]


def test_a_mistake_in_the_program_is_not_hidden():
    with pytest.raises(TypeError):
        list(batch.run(len, [1]))


def test_a_killed_process_is_one_line():
    with pytest.raises(OSError, match="worker process was killed"):
        list(batch.run(os._exit, [1, 1], workers=2))


def test_a_rerun_redoes_only_what_changed(tmp_path, shout):
    sources = write(tmp_path / "in", a="one", b="two", c="three", d="four")

    def redone(options):
        results = list(convert(shout, sources, tmp_path / "out", ".up", options))
        assert [r.target.read_text() for r in results] == [s.read_text().upper() for s in sources]
        assert [r.value for r in results] == [len(s.read_text()) for s in sources]
        return "".join(r.source.stem for r in results if not r.skipped)

    assert redone(1) == "abcd"
    assert redone(1) == ""
    sources[0].write_text("uno")
    (tmp_path / "out" / "b.up").write_text("")
    (tmp_path / "out" / "c.up").unlink()
    assert redone(1) == "abc"
    assert redone(2) == "abcd"


def test_equal_stems_never_share_an_output(tmp_path, shout):
    sources = (
        write(tmp_path / "x", a="one") + write(tmp_path / "y", a="two") + write(tmp_path / "z", A="three")
    )
    together = list(convert(shout, sources, tmp_path / "together", ".up"))
    in_turn = [next(convert(shout, [source], tmp_path / "in_turn", ".up")) for source in sources[:2]]
    assert len({result.target.name.casefold() for result in together}) == 3
    assert " ".join(result.target.read_text() for result in together + in_turn) == "ONE TWO THREE ONE TWO"
    assert all(result.skipped for result in convert(shout, sources[:2], tmp_path / "in_turn", ".up"))


def test_a_moved_source_keeps_its_name_from_others(tmp_path, shout):
    (first,) = convert(shout, write(tmp_path / "x", a="one"), tmp_path / "out", ".up", 1)
    (tmp_path / "x").rename(tmp_path / "moved")
    (other,) = convert(shout, write(tmp_path / "y", a="two"), tmp_path / "out", ".up", 1)
    assert (first.target.read_text(), other.target.read_text()) == ("ONE", "TWO")
    (again,) = convert(shout, [tmp_path / "moved" / "a.txt"], tmp_path / "out", ".up", 1)
    assert again.skipped and again.target == first.target
    (edited,) = convert(shout, write(tmp_path / "moved", a="uno"), tmp_path / "out", ".up", 2)
    assert edited.target == first.target and first.target.read_text() == "UNO"


def test_a_whole_project_may_move(tmp_path, shout):
    (tmp_path / "old").mkdir()
    list(convert(shout, write(tmp_path / "old/in", a="one"), tmp_path / "old/out", ".up"))
    (tmp_path / "old").rename(tmp_path / "new")
    (result,) = convert(shout, write(tmp_path / "new/in", a="uno"), tmp_path / "new/out", ".up")
    assert (result.target.name, result.target.read_text()) == ("a.up", "UNO")


def test_users_files_and_edits_are_kept(tmp_path, shout):
    sources = write(tmp_path / "in", a="one", b="two", c="three", d="four")
    list(convert(shout, sources[:1], tmp_path, ".up"))
    kept = [tmp_path / name for name in ("a.up", "b.up", "c.png")]
    for path in kept:
        path.write_text("mine")
    results = list(convert(shout, sources, tmp_path, ".up", beside=[".png"]))
    assert ["in the way" in str(result.error) for result in results] == [True, True, True, False]
    assert [path.read_text() for path in kept] == ["mine"] * 3


@pytest.mark.skipif(os.name != "posix", reason="workers watch their parent only on POSIX systems")
def test_a_killed_batch_leaves_no_workers():
    program = (
        "import os, time; from hurwitz import batch\n"
        "def job(_): os.write(1, b'%d\\n' % os.getpid()); time.sleep(60)\n"
        "list(batch.run(job, [1, 2], workers=2))"
    )
    command = [sys.executable, "-c", program]
    root = Path(__file__).parents[2]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        workers = {int(parent.stdout.readline()) for _ in range(2)}
        parent.kill()
        # The pipe closes only when every process that holds it has ended.
        assert parent.communicate(timeout=30)[0] == b"" and len(workers) == 2


def test_an_input_is_never_overwritten(tmp_path, shout):
    (result,) = convert(shout, write(tmp_path, a="one"), tmp_path, ".txt")
    assert (result.source.read_text(), result.target.read_text()) == ("one", "ONE")


def test_failures_are_listed_and_leave_nothing(tmp_path, shout, capsys):
    sources = [*write(tmp_path / "in", a="bad", b="huge", c="fine"), tmp_path / "absent.txt"]
    assert report(convert(shout, sources, tmp_path / "out", ".up")) == 2
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [".receipts", "c.up"]
    lines = capsys.readouterr().err.splitlines()
    assert "a.txt: not a word" in lines[0] and "b.txt" in lines[1] and "absent.txt" in lines[2]
    assert lines[3] == "1 written, 0 up to date, 3 failed"


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two worker processes on loopback. Nothing restarts a killed worker."""
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    local["scheduler_kwargs"] = {"dashboard": False}
    with distributed.LocalCluster(n_workers=0, protocol="tcp", **local) as scheduler:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
        command += ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", "--local-directory", str(tmp_path)]
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
        workers = [subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            scheduler.wait_for_workers(2, timeout=120)
            yield scheduler.scheduler_address
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_cluster_finishes_after_losing_a_worker(tmp_path, cluster, shout):
    def slowly(source, target):
        time.sleep(0.05)
        shout(source, target)
        return os.getpid()

    sources = write(tmp_path / "in", bad="bad", **{f"w{i}": f"word{i}" for i in range(40)})
    results = []
    for result in convert(slowly, sources, tmp_path / "out", ".up", scheduler=cluster):
        results.append(result)
        if len(results) == 10:
            os.kill(result.value, signal.SIGKILL)
    assert "not a word" in results[0].error
    assert [result.target.read_text() for result in results[1:]] == [f"WORD{i}" for i in range(40)]
    assert len({result.value for result in results[1:]}) == 2
    assert results[-1].value != results[9].value
