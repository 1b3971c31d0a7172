import os

import pytest

from learning import threads


@pytest.mark.parametrize(("chosen", "spins"), [({}, "1000"), ({"OMP_WAIT_POLICY": "active"}, None)])
def test_waiting_threads_sleep_unless_the_user_has_chosen(monkeypatch, chosen, spins):
    monkeypatch.setattr(os, "environ", chosen)
    threads.shorten_spins()
    assert chosen.get("GOMP_SPINCOUNT") == spins


@pytest.mark.parametrize(("busy_percent", "expected"), [(100, 1), (75, 2), (0, 4)])
def test_an_earlier_torch_gets_only_the_idle_cores(learning_extra, monkeypatch, busy_percent, expected):
    counts = []
    monkeypatch.setattr(threads, "_TOO_LATE", True)
    monkeypatch.setattr("psutil.cpu_count", lambda: 8)
    monkeypatch.setattr("psutil.cpu_percent", lambda _: busy_percent)
    monkeypatch.setattr("torch.set_num_threads", counts.append)
    threads.use_idle_cores(4)
    assert counts == [expected]
