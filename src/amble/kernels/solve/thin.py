"""Subtraction-free elimination on Python numbers, cheapest node first: for thin graphs, exact or wide."""

from heapq import heapify, heappop, heappush
from typing import Any

from amble.base import limits
from amble.base.progress import progress
from amble.kernels.arithmetic import EXACT
from amble.kernels.arrays import Array, object_array
from amble.kernels.solve.system import System


class TooMuchWork(Exception):
    """The elimination fills in, or its numbers grow, past what was allowed."""


class ThinFactors:
    """For each node in the order of elimination: its pivot, and its shares to and from the nodes left."""

    def __init__(self, system: System, budget: int) -> None:
        links, leak = system.links, system.leak.tolist()
        self._weighed, self._bits = system.numbers is EXACT, 0
        self._steps: list[tuple[int, Any, dict[int, Any], dict[int, Any]]] = []
        rows: list[dict[int, Any]] = [{} for _ in leak]
        senders: list[set[int]] = [set() for _ in leak]
        for source, target, rate in zip(links.sources.tolist(), links.targets.tolist(), links.weights.tolist()):
            if rate:
                rows[source][target] = rate
                senders[target].add(source)
        queue = [(len(row) * len(senders[node]), node) for node, row in enumerate(rows)]
        heapify(queue)
        eliminated = [False] * len(leak)
        with progress("Eliminating states", len(leak)) as advance:
            while queue:
                listed, node = heappop(queue)
                row = rows[node]
                cost = len(row) * len(senders[node])
                if eliminated[node]:
                    continue
                if cost > listed:
                    heappush(queue, (cost, node))
                    continue
                if (budget := budget - cost) < 0:
                    raise TooMuchWork
                eliminated[node] = True
                self._eliminate(node, rows, senders, leak)
                for neighbour in (*row, *senders[node]):
                    if (lowered := len(rows[neighbour]) * len(senders[neighbour])) < max(cost, 1):
                        heappush(queue, (lowered, neighbour))
                advance(1)

    def _eliminate(self, node: int, rows: list[dict[int, Any]], senders: list[set[int]], leak: list[Any]) -> None:
        pivot = sum(rows[node].values(), leak[node])
        onward, inward = {target: rate / pivot for target, rate in rows[node].items()}, {}
        for target in onward:
            senders[target].remove(node)
        for sender in senders[node]:
            row = rows[sender]
            rate = row.pop(node)
            inward[sender] = share = rate / pivot
            leak[sender] += share * leak[node]
            for target, chance in onward.items():
                if target in row:
                    row[target] += rate * chance
                elif target != sender:
                    row[target] = rate * chance
                    senders[target].add(sender)
        self._weigh(pivot, 1 + len(onward) * len(inward))
        self._steps.append((node, pivot, onward, inward))

    def solve(self, source: Array, left: bool) -> Array:
        x, self._bits = source.tolist(), 0
        for node, _, onward, inward in self._steps:
            if value := x[node]:
                self._weigh(value)
                for other, share in (onward if left else inward).items():
                    x[other] += value * share
        for node, pivot, onward, inward in reversed(self._steps):
            value = x[node] / pivot
            for other, share in (inward if left else onward).items():
                value += share * x[other]
            x[node] = value
            self._weigh(value)
        return object_array(x)

    def _weigh(self, number: Any, uses: int = 1) -> None:
        if self._weighed:
            self._bits += number.height_bits() * uses
            if self._bits > limits.EXACT_BITS:
                raise TooMuchWork
