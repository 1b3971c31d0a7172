"""The one place where exceptions become exit codes."""

import pytest

import hurwitz


def test_running_out_of_memory_is_one_line(covers, monkeypatch):
    def exhaust(*arguments, **options):
        raise MemoryError("Unable to allocate 9.00 TiB")

    monkeypatch.setattr(hurwitz, "count", exhaust)
    result = covers("count", "[[3]^3]")
    assert (result.code, result.err) == (2, "covers: out of memory: Unable to allocate 9.00 TiB\n")


def test_torch_running_out_of_memory_is_one_line(covers, monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.setattr(hurwitz, "count", lambda *arguments, **options: torch.empty(2**60))
    result = covers("count", "[[3]^3]")
    assert result.code == 2
    assert result.err.startswith("covers: out of memory: ") and result.err.count("\n") == 1
