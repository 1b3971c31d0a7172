"""The cycle-consistency loss, and joint optimisation of any torch modules on the edges."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from tqdm import trange

from hurwitz.errors import InputError, require
from learning.cycles.choice import Choice
from learning.cycles.cycleset import Step

if TYPE_CHECKING:
    import torch
else:
    torch = require("torch", "learning")

Map = Callable[[Any], Any]
Sampler = Callable[[Hashable], Any]
Distance = Callable[[Any, Any], torch.Tensor]

ROUND_TRIP_SHARE = 0.25
"""An edge's trip there and back weighs this part of what an average edge's cycles do. As it takes the edge
twice, the trips together have half of lambda."""


def _inverse(choice: Choice, maps: Sequence[Map], inverses: Sequence[Map] | None, edge: int) -> Map:
    inverse = getattr(maps[edge], "inverse", None) if inverses is None else inverses[edge]
    if inverse is None:
        raise InputError(
            f"a cycle runs against {choice.graph.describe(edge)}, whose map has no inverse: give it an "
            "`inverse` method, pass `inverses`, or choose the cycles on a graph with one_way=True"
        )
    return inverse


def _walks(
    choice: Choice, batch: int | None, round_trips: bool, rng: np.random.Generator
) -> Iterator[tuple[list[Step], float]]:
    """The steps and weight of each term of the loss, from a random start."""
    cycles = choice.cycles
    weights = choice.weights
    if round_trips:
        trip = ROUND_TRIP_SHARE * (weights @ cycles.lengths) / choice.graph.size if len(cycles) else 1.0
        weights = np.concatenate([weights, np.full(choice.graph.size, trip)])
    drawn = np.arange(len(weights))
    if batch is not None and batch < len(weights):
        drawn = rng.choice(drawn, batch, p=weights / weights.sum())
        weights = np.full(batch, weights.sum() / batch)
    for index, weight in zip(drawn.tolist(), weights.tolist(), strict=True):
        trip_edge = index - len(cycles)
        steps = cycles[index] if trip_edge < 0 else [(trip_edge, 1), (trip_edge, -1)]
        first = rng.integers(len(steps))
        steps = steps[first:] + steps[:first]
        if round_trips and rng.integers(2):
            steps = [(edge, -sign) for edge, sign in reversed(steps)]
        yield steps, weight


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
    """The sum over cycles of w_c * distance(f_c(x), x), where f_c composes the maps from a random start.

    Args:
        choice: The weighted cycles.
        maps: For each edge, the callable that takes it forwards.
        sample: Given a vertex's name, inputs x in its domain.
        inverses: For each edge, the callable that takes it backwards; by default each map's `inverse`.
            These need not be true inverses, so each edge's trip there and back then counts as a cycle,
            and cycles run either way round.
        distance: Between what comes back and what set out; by default the mean squared error.
        batch: Cycles to draw in proportion to weight, which estimates the sum without bias; by default all.
        rng: For those draws and the starts.

    Returns:
        A scalar tensor.

    Examples:
        >>> from learning.cycles import as_graph, choose_cycles
        >>> choice = choose_cycles(as_graph(["ab", "ba"], one_way=True))
        >>> cycle_loss(choice, [lambda x: x + 3, lambda x: x - 1], lambda name: torch.zeros(1))
        tensor(2.)
    """
    graph = choice.graph
    if len(maps) != graph.size or (inverses is not None and len(inverses) != graph.size):
        raise InputError(f"the graph has {graph.size} edges, and each needs one map")
    if batch is not None and batch < 1:
        raise InputError("a batch needs at least one cycle")
    total = torch.zeros(())
    for steps, weight in _walks(choice, batch, inverses is not None, np.random.default_rng(rng)):
        first_edge, first_sign = steps[0]
        tail, head = graph.edges[first_edge]
        start = sample(graph.names[tail if first_sign > 0 else head])
        value = start
        for edge, sign in steps:
            step = maps[edge] if sign > 0 else _inverse(choice, maps, inverses, edge)
            value = step(value)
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

    Args:
        choice: The weighted cycles.
        maps: A module for each edge.
        sample: Given a vertex's name, inputs in its domain, on the modules' device.
        data_loss: Called at each step for the loss on whatever is known of the maps.
        inverses: A module for each edge backwards, as in `cycle_loss`. They are trained too.
        distance: As in `cycle_loss`.
        strength: The factor on the cycle loss; 0 leaves it out.
        steps: Steps of Adam.
        batch: Cycles drawn in each step, or None for all.
        rate: Adam's first learning rate. It falls to zero along a cosine.
        device: Where to move the modules first.
        seed: Of the draws.

    Returns:
        The loss at each step.

    Examples:
        >>> from learning.cycles import as_graph, choose_cycles
        >>> choice = choose_cycles(as_graph(["ab", "ba"], one_way=True))
        >>> there, back = torch.nn.Linear(1, 1), torch.nn.Linear(1, 1)
        >>> x = torch.tensor([[-1.0], [1.0]])
        >>> data_loss = lambda: (there(x) - 2 * x).square().mean()
        >>> _ = optimise_jointly(choice, [there, back], lambda name: x, data_loss, steps=300, rate=0.1)
        >>> round(back.weight.item(), 1)
        0.5
    """
    forwards = list(maps)
    backwards = None if inverses is None else list(inverses)
    modules = torch.nn.ModuleList([*forwards, *(backwards or ())]).to(device)
    optimiser = torch.optim.Adam(modules.parameters(), rate, foreach=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    rng = np.random.default_rng(seed)
    history = []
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
