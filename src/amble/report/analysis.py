"""The answers that apply to a chain, each worked out when first asked for."""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from amble.base.errors import AmbleError
from amble.files.diagram import traffic
from amble.files.naming import node_names, state_names
from amble.kernels.arithmetic import EXACT, FLOAT
from amble.kernels.arrays import Array, mask_of
from amble.markov.chain import Chain
from amble.markov.longrun import require_one_stationary
from amble.markov.statemap import StateMap
from amble.report.sections import Section, for_json


class Analysis:
    """An answer is None where it does not apply, or where it is past a limit. `omitted` then says which limit."""

    def __init__(self, chain: Chain[Any], exact: bool = False) -> None:
        self.chain, self.core, self.exact = chain, chain.core, exact
        self.omitted: list[str] = []

    @cached_property
    def states(self) -> list[str]:
        """The names of single states."""
        return state_names(self.chain.space)

    @cached_property
    def nodes(self) -> list[str]:
        """The names of the states or, at order n, of the full histories."""
        return self.states if self.chain.order == 1 else node_names(self.core.space)

    @cached_property
    def endings(self) -> list[str]:
        ending = mask_of(self.core.space.last[self.core.endings], len(self.states))
        return [self.states[symbol] for symbol in np.flatnonzero(ending)]

    @cached_property
    def use(self) -> Array:
        """How busy each state or full history is, to choose which of many to show."""
        return np.asarray(traffic(self.chain)[self.chain.space.full])

    @cached_property
    def chances(self) -> Array:
        """The probability of each edge between nodes."""
        numbers = EXACT if self.exact else FLOAT
        return numbers.finish(numbers.chances(self.core.table))

    @cached_property
    def initial(self) -> dict[str, Any] | None:
        if (initial := self.chain.initial) is None:
            return None
        code, ratio = self.chain.space.symbols.code, Fraction if self.exact else lambda top, bottom: top / bottom
        return {self.states[code(state)]: ratio(weight, initial.total_weight) for state, weight in initial.items()}

    @cached_property
    def why_not_stationary(self) -> str:
        try:
            require_one_stationary(self.chain)
        except AmbleError as error:
            return str(error).split(". Use ")[0] + "."
        return ""

    @cached_property
    def stationary(self) -> Array | None:
        return self._ask(not self.why_not_stationary, "stationary distribution", self.chain.stationary)

    @cached_property
    def absorption(self) -> Array | None:
        """A row for each node, and a column for each ending."""
        return self._ask(self.endings, "chances of each ending", self.chain.absorption_probabilities)

    @cached_property
    def absorption_time(self) -> Array | None:
        return self._ask(self.endings, "steps to an ending", self.chain.absorption_time)

    @cached_property
    def long_run(self) -> Array | None:
        """From the initial distribution."""
        return self._ask(self.initial, "long run from the start", self.chain.long_run)

    @cached_property
    def absorption_from_start(self) -> dict[str, Any] | None:
        ending = np.unique(self.chain.space.last[self.chain.endings])
        chances = self._ask(self.initial and len(ending), "endings from the start", self.chain.absorption)
        return None if chances is None else dict(zip([self.states[symbol] for symbol in ending], chances.tolist()))

    @cached_property
    def steps_from_start(self) -> Any:
        """The expected steps from the initial distribution to an ending."""
        chain, opening = self.chain, self.chain.opening
        if opening is None or not chain.endings.any():
            return None
        times = (
            self.absorption_time if chain.order == 1 else self._ask(True, "steps from the start", self._steps_by_node)
        )
        if times is None:
            return None
        numbers = EXACT if self.exact else FLOAT
        shares = numbers.finish(opening.vector(chain.table.size, numbers)[opening.nodes])
        return sum((shares * times[opening.nodes]).tolist())

    def _steps_by_node(self, exact: bool) -> StateMap[Any]:
        return self.chain.first_order().hitting_time(self.chain.space.nodes.subset(self.chain.endings), exact=exact)

    def _ask(self, applies: object, what: str, question: Callable[..., StateMap[Any]]) -> Array | None:
        try:
            return question(exact=self.exact).to_numpy() if applies else None
        except AmbleError as error:
            if self.exact:
                raise
            self.omitted.append(f"Left out the {what}: {error}")
            return None

    def as_json(self) -> dict[str, Any]:
        def by(names: list[str], values: Array | None) -> dict[str, Any] | None:
            return None if values is None else dict(zip(names, map(for_json, values.tolist())))

        def plain(values: dict[str, Any] | None) -> dict[str, Any] | None:
            return values and {name: for_json(value) for name, value in values.items()}

        graph, counts, absorption = self.core.graph, self.chain.counts, self.absorption
        members: list[list[str]] = [[] for _ in range(graph.class_count)]
        for name, number in zip(self.nodes, graph.classes.tolist()):
            members[number].append(name)
        described = zip(members, graph.closed.tolist(), graph.periods.tolist())
        counted = counts and counts.table.within(self.chain.space.full)
        return {
            "order": self.chain.order,
            "states": self.nodes,
            "transitions": self._rows(self.core.table, self.chances),
            "counts": self._rows(counted, counts.unscaled(counted.weights)) if counts and counted else None,
            "initial": plain(self.initial),
            "irreducible": self.chain.is_irreducible(),
            "classes": [
                {"states": states, "recurrent": closed, "period": period} for states, closed, period in described
            ],
            "stationary": by(self.states, self.stationary),
            "absorption": None
            if absorption is None
            else {n: by(self.endings, row) for n, row in zip(self.nodes, absorption)},
            "absorption_time": by(self.nodes, self.absorption_time),
            "long_run": by(self.states, self.long_run),
            "absorption_from_initial": plain(self.absorption_from_start),
            "absorption_time_from_initial": for_json(self.steps_from_start),
        }

    def _rows(self, table: Any, values: Array) -> dict[str, dict[str, Any]]:
        targets = [self.states[symbol] for symbol in self.core.space.last[table.targets].tolist()]
        numbers, offsets = list(map(for_json, values.tolist())), table.offsets.tolist()
        return {name: dict(zip(targets[a:b], numbers[a:b])) for name, a, b in zip(self.nodes, offsets, offsets[1:])}

    def by_state(self) -> Section:
        """One row for each state or history."""
        graph = self.core.graph
        columns = {"class": graph.classes + 1, "recurrent": graph.recurrent, "period": graph.periods[graph.classes]}
        if self.chain.order == 1 and self.stationary is not None:
            columns["stationary"] = self.stationary
        if self.absorption_time is not None:
            columns["absorption_time"] = self.absorption_time
        if self.absorption is not None:
            columns |= {f"ends at {ending}": column for ending, column in zip(self.endings, self.absorption.T)}
        rows = zip(self.nodes, *(column.tolist() for column in columns.values()))
        return Section(header=["state", *columns], rows=list(rows))
