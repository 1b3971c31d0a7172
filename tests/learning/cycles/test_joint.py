import networkx as nx
import numpy as np
import pytest

import learning.cycles as lc
from hurwitz.errors import InputError

torch = pytest.importorskip("torch")

CHOICE = lc.choose_cycles(nx.wheel_graph(5))
EDGES = CHOICE.graph.size


class Shift(torch.nn.Module):
    def __init__(self, offset):
        super().__init__()
        self.offset = torch.nn.Parameter(torch.tensor(float(offset)))

    def forward(self, x):
        return x + self.offset

    def inverse(self, x):
        return x - self.offset


def origin(vertex):
    return torch.zeros(1)


def test_loss_of_translations_is_equation_1_and_batches_are_unbiased():
    offsets = np.random.default_rng(0).normal(size=EDGES)
    rng = np.random.default_rng(1)
    maps = list(map(Shift, offsets))
    exact = CHOICE.weights @ (CHOICE.cycles.vectors @ offsets) ** 2
    assert lc.cycle_loss(CHOICE, maps, origin).item() == pytest.approx(exact, rel=1e-5)
    draws = [lc.cycle_loss(CHOICE, maps, origin, batch=2, rng=rng).item() for _ in range(500)]
    assert np.mean(draws) == pytest.approx(exact, abs=4 * np.std(draws) / np.sqrt(500))


def test_joint_optimiser_reaches_the_closed_form():
    initial = np.random.default_rng(0).normal(size=EDGES)
    maps = list(map(Shift, initial))

    def data_loss():
        return sum((shift.offset - value) ** 2 for shift, value in zip(maps, initial, strict=True))

    lc.optimise_jointly(CHOICE, maps, origin, data_loss, steps=200, batch=None, rate=0.05)
    assert [shift.offset.item() for shift in maps] == pytest.approx(lc.synchronise(CHOICE, initial), abs=1e-3)


def test_maps_that_do_not_commute_are_composed_in_order():
    frames = torch.randn(5, 3, 3, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    matrices = [frames[head] @ frames[tail].inverse() for tail, head in CHOICE.graph.edges]
    maps = [matrix.matmul for matrix in matrices]
    inverses = [matrix.inverse().matmul for matrix in matrices]
    assert lc.cycle_loss(CHOICE, maps, frames.__getitem__, inverses=inverses) < 1e-12
    maps[0] = (2 * matrices[0]).matmul
    assert lc.cycle_loss(CHOICE, maps, frames.__getitem__, inverses=inverses) > 0.01


def test_one_way_modules_learn_an_edge_that_has_no_data():
    torch.manual_seed(0)
    choice = lc.choose_cycles(nx.DiGraph([("a", "b"), ("b", "c"), ("c", "a")]))
    maps = [torch.nn.Linear(2, 2) for _ in range(3)]
    points = torch.randn(16, 2)

    def data_loss():
        return (maps[0](points) - 2 * points).square().mean() + (maps[1](points) - points - 1).square().mean()

    history = lc.optimise_jointly(choice, maps, lambda _: torch.randn(16, 2), data_loss, steps=500, rate=0.08)
    assert history[-1] < 1e-3
    assert torch.allclose(maps[2](points), (points - 1) / 2, atol=0.05)


def test_a_missing_inverse_is_named():
    with pytest.raises(InputError, match=r"against edge \d+ \(\d -> \d\), whose map has no inverse"):
        lc.cycle_loss(CHOICE, [torch.nn.Identity()] * EDGES, origin)
