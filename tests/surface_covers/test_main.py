"""The one place where exceptions become exit codes."""

import hurwitz


def test_running_out_of_memory_is_one_line(covers, monkeypatch):
    def exhaust(*arguments, **options):
        raise MemoryError("Unable to allocate 9.00 TiB")

    monkeypatch.setattr(hurwitz, "count", exhaust)
    result = covers("count", "[[3]^3]")
    assert (result.code, result.err) == (2, "covers: out of memory: Unable to allocate 9.00 TiB\n")
