"""Questions about time n. Only non-negative numbers are added and multiplied, so floats keep their digits."""

import heapq
import math
from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np

from amble.base import limits
from amble.base.display import show
from amble.base.errors import LimitError
from amble.base.progress import progress
from amble.kernels.arithmetic import EXACT, FLOAT
from amble.kernels.arrays import Array
from amble.kernels.table import Table
from amble.markov.flows import Flows
from amble.markov.space import Labels
from amble.markov.start import Start
from amble.markov.statemap import Forecast, StateMap

_STEP_OVERHEAD = 3000  # a step's fixed cost, in edges
_PRODUCT_SPEEDUP = 30  # how much faster a dense product multiplies than a sparse step


def evolve(flows: Flows, start: Start, steps: int, *, hold: bool) -> Iterator[Array]:
    """The mass on each node at times 0 to `steps`. The caller may take mass away between steps.

    With `hold`, an ended path stays where it ended; without, it is gone after one time step there.
    """
    work = steps * len(flows.table.targets)
    if steps > limits.SINGLE_STEPS or work > (limits.STEP_WORK if flows.numbers is FLOAT else limits.EXACT_STEP_WORK):
        raise LimitError(
            f"{show(steps)} steps over {len(flows.table.targets):,} transitions are too many to take one by one. "
            "Ask for fewer, or for the limit: long_run(), or a reward with steps=None."
        )
    _check_digits(flows, steps, 1 + work // 200)
    dead = np.flatnonzero((flows.table.degrees == 0) & hold)
    mass = start.vector(flows.size, flows.numbers)
    yield mass
    with progress("Stepping", steps) as advance:
        for _ in range(steps):
            before, mass = mass, flows.step(mass)
            if len(dead):
                mass[dead] += before[dead]
            advance(1)
            yield mass


def after(flows: Flows, start: Start, steps: int) -> StateMap[Any]:
    if steps > limits.STEPS:
        raise LimitError(f"The limit is {limits.STEPS:,} steps. For the long run, use long_run().")
    floats = flows.numbers is FLOAT
    stepping = steps * (len(flows.table.targets) + (_STEP_OVERHEAD if floats else 10))
    if steps > 100:
        reached = flows.chain.graph.reachable(start.mask(flows.size))
        size = int(reached.sum())
        squaring = size**3 * math.log2(steps) / (_PRODUCT_SPEEDUP if floats else 1)
        affordable = size <= limits.SQUARED_STATES and (floats or squaring <= limits.EXACT_STEP_WORK)
        if affordable and (squaring < stepping or steps > limits.SINGLE_STEPS):
            _check_digits(flows, steps, 20 * size**2)
            mass = _by_squaring(flows, start.vector(flows.size, flows.numbers)[reached], reached, steps)
            return flows.over_states(flows.spread(mass / mass.sum(), reached))
    [mass] = deque(evolve(flows, start, steps, hold=True), maxlen=1)
    return flows.over_states(mass / mass.sum())


def forecast(flows: Flows, start: Start, steps: int) -> Forecast[Any]:
    symbols = flows.chain.space.symbols
    if (steps + 1) * len(symbols) > limits.DENSE_CELLS:
        raise LimitError(f"{show(steps)} steps by {len(symbols):,} states is too large a table. Use after(n).")
    _check_digits(flows, steps, steps * len(symbols))
    values = flows.numbers.full((steps + 1, len(symbols)))
    for time, mass in enumerate(evolve(flows, start, steps, hold=True)):
        values[time] = flows.by_symbol(mass)
    return Forecast(symbols, flows.numbers.finish(values / values.sum(axis=1, keepdims=True)))


def first_passage(flows: Flows, start: Start, targets: Array, steps: int) -> StateMap[int]:
    _check_digits(flows, steps, steps)
    nodes, zero, arrivals = np.flatnonzero(targets), flows.numbers.full(1)[0], []
    for mass in evolve(flows, start, steps, hold=False):
        arrivals.append(mass[nodes].sum(initial=zero))
        mass[nodes] = zero
    return StateMap(Labels(range(steps + 1)), flows.numbers.finish(np.array(arrivals, dtype=flows.numbers.dtype)))


def dense(flows: Flows, nodes: Array) -> Array:
    """The dense matrix of a closed set of nodes, with dead ends held."""
    table = Table(flows.table.offsets, flows.table.targets, flows.chances).within(nodes)
    matrix = flows.numbers.full((table.size, table.size))
    matrix[table.sources, table.targets] = table.weights
    dead = np.flatnonzero(table.degrees == 0)
    matrix[dead, dead] = flows.one
    return matrix


def product(first: Array, second: Array) -> Array:
    """The product of two stochastic matrices. Rescaling its rows stops rounding errors from doubling each time."""
    matrix = first @ second
    matrix /= matrix.sum(axis=1, keepdims=True)
    return np.asarray(matrix)


def _by_squaring(flows: Flows, mass: Array, nodes: Array, steps: int) -> Array:
    power = dense(flows, nodes)
    with progress("Squaring", steps.bit_length()) as advance:
        while True:
            if steps & 1:
                mass = mass @ power
            if not (steps := steps >> 1):
                return mass
            power = product(power, power)
            advance(1)


def _check_digits(flows: Flows, steps: int, numbers: int) -> None:
    """Refuses exact work on so many numbers, each of which may grow with every step."""
    if flows.numbers is EXACT:
        denominators = {int(chance.denominator) for chance in flows.chances}
        # A step multiplies a node's denominator by about the least common multiple of those of its incoming edges.
        incoming = math.ceil(len(flows.chances) / flows.size)
        growth = math.log2(math.lcm(*heapq.nlargest(incoming, denominators)))
        if steps * growth * numbers > 10 * limits.EXACT_BITS or steps * growth > limits.EXACT_BITS / 100:
            raise LimitError(f"The exact fractions after {show(steps)} steps would be too long. Leave out exact=True.")
