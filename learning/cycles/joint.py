"""The cycle-consistency loss, and joint optimisation of any torch modules on the edges."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from tqdm import trange

from hurwitz.errors import InputError, require
from learning.cycles.choose import Choice
from learning.cycles.cycleset import Step

if TYPE_CHECKING:
    import torch
else:
    torch = require("torch", "learning")

Map = Callable[[Any], Any]
Sampler = Callable[[Hashable], Any]
Distance = Callable[[Any, Any], torch.Tensor]


def _inverse(choice: Choice, maps: Sequence[Map], inverses: Sequence[Map] | None, edge: int) -> Map:
    inverse = getattr(maps[edge], "inverse", None) if inverses is None else inverses[edge]
    if inverse is None:
        raise InputError(
            f"a cycle runs against {choice.graph.describe(edge)}, whose map has no inverse: give it an "
            "`inverse` method, pass `inverses`, or choose the cycles on a graph with one_way=True"
        )
    return inverse


def cycle_loss(
    choice: Choice,
    maps: Sequence[Map],
    sample: Sampler,
    *,
    inverses: Sequence[Map] | None = None,
    distance: Distance = torch.nn.functional.mse_loss,
    batch: int | None = None,
    rng: np.random.Generator | None = None,
) -> torch.Tensor:
    """The sum over cycles of w_c * distance(f_c(x), x), where x = sample(the start vertex's name).

    `maps[e]` takes edge e forwards. Backwards, it is `inverses[e]`, or else `maps[e].inverse`.
    Separate `inverses` need not be true ones, so each edge's trip there and back then counts as a cycle.
    Each cycle starts at a random step, and with `inverses` runs either way round. With `batch`, so many
    cycles are drawn in proportion to weight, which estimates the sum without bias.
    """
    graph, cycles, weights = choice.graph, choice.cycles, choice.weights
    if len(maps) != graph.size or (inverses is not None and len(inverses) != graph.size):
        raise InputError(f"the graph has {graph.size} edges, and each needs one map")
    if batch is not None and batch < 1:
        raise InputError("a batch needs at least one cycle")
    rng = np.random.default_rng(rng)
    if inverses is not None:  # Together these weigh half as much as an average edge's cycles do.
        trip = weights @ cycles.lengths / (4 * graph.size) if len(cycles) else 1.0
        weights = np.concatenate([weights, np.full(graph.size, trip)])
    drawn = np.arange(len(weights))
    if batch is not None and batch < len(weights):
        drawn = rng.choice(drawn, batch, p=weights / weights.sum())
        weights = np.full(batch, weights.sum() / batch)

    total = torch.zeros(())
    for index, weight in zip(drawn.tolist(), weights.tolist(), strict=True):
        extra = index - len(cycles)
        steps: list[Step] = cycles[index] if extra < 0 else [(extra, 1), (extra, -1)]
        first = rng.integers(len(steps))
        steps = steps[first:] + steps[:first]
        if inverses is not None and rng.integers(2):
            steps = [(edge, -sign) for edge, sign in reversed(steps)]
        start = value = sample(graph.names[graph.edges[steps[0][0], (1 - steps[0][1]) // 2]])
        for edge, sign in steps:
            value = (maps[edge] if sign > 0 else _inverse(choice, maps, inverses, edge))(value)
        total = total + weight * distance(value, start)
    return total


def optimise_jointly(
    choice: Choice,
    maps: Iterable[torch.nn.Module],
    sample: Sampler,
    data_loss: Callable[[], torch.Tensor],
    *,
    inverses: Iterable[torch.nn.Module] | None = None,
    distance: Distance = torch.nn.functional.mse_loss,
    strength: float = 1.0,
    steps: int = 1000,
    batch: int | None = 32,
    rate: float = 1e-3,
    device: str | torch.device | None = None,
    seed: int = 0,
) -> list[float]:
    """Train the modules in place on data_loss() + strength * cycle_loss, as in Equation (1).

    Adam's rate falls to zero along a cosine. With `device` the modules move there, and `sample` must
    give values on it. Returns the loss at each step.
    """
    forwards = list(maps)
    backwards = None if inverses is None else list(inverses)
    modules = torch.nn.ModuleList([*forwards, *(backwards or ())]).to(device)
    optimiser = torch.optim.Adam(modules.parameters(), rate, foreach=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    rng, history = np.random.default_rng(seed), []
    for _ in trange(steps, desc="optimising", disable=None, leave=False):
        optimiser.zero_grad()
        loss = data_loss()
        if strength:
            loss = loss + strength * cycle_loss(
                choice, forwards, sample, inverses=backwards, distance=distance, batch=batch, rng=rng
            )
        loss.backward()
        optimiser.step()
        schedule.step()
        history.append(loss.item())
    return history
