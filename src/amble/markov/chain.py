"""A Markov process whose states are listed in one sparse table: a thin front over the analyses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from amble.base.errors import whole_number
from amble.base.randomness import Rng, bit_source
from amble.base.rationals import Number
from amble.distributions.discrete import Discrete
from amble.kernels.arrays import Array, mask_of
from amble.kernels.draw import Alias
from amble.kernels.graph import Graph
from amble.kernels.table import Table
from amble.markov import (
    hitting,
    horizon,
    longrun,
    mixing,
    removal,
    reversal,
    rewards,
    rows,
    sampling,
    structure,
    views,
)
from amble.markov.counts import Counts
from amble.markov.flows import ask
from amble.markov.matrices import Matrix, read_matrix
from amble.markov.paths import Paths
from amble.markov.process import Markov
from amble.markov.rewards import (
    Earnings,
    Rewards,
    checked_discount,
    checked_time_weights,
    for_ever,
    over_horizon,
)
from amble.markov.space import Space, Targets
from amble.markov.start import UNSET, Start, from_states, resolve
from amble.markov.statemap import Forecast, StateMap

T = TypeVar("T")
History = Iterable[Any] | None

_EXACTLY_REVERSED_STATES = 50


class Chain(Markov[T]):
    """Made by `from_matrix`, `from_counts`, `Markov.explore`, `fit` or `read_chain`. Immutable.

    Floats have 8 correct digits in every entry, or the call raises; `exact=True` gives Fractions. At order n,
    structure and the answers for every start speak of full histories, and all else of single states.
    """

    def __init__(self, space: Space, table: Table, opening: Start | None = None, counts: Counts | None = None) -> None:
        self.space, self.table, self.opening, self.counts = space, table, opening, counts
        self._order = space.order

    @staticmethod
    def from_matrix(matrix: Any, states: Iterable[Any] | None = None, initial: Any = None) -> Chain[Any]:
        """From rows that each sum to 1: nested lists, an array, a sparse matrix, a dict of dicts or a DataFrame."""
        entries = read_matrix(matrix, states)
        entries.require_stochastic()
        return of_matrix(entries, initial, counted=False)

    @staticmethod
    def from_counts(counts: Any, states: Iterable[Any] | None = None, initial: Any = None) -> Chain[Any]:
        """From non-negative weights in the same forms. An all-zero row is a dead end."""
        return of_matrix(read_matrix(counts, states), initial, counted=True)

    # What the analyses share, each computed once

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.table)

    @cached_property
    def core(self) -> Chain[T]:
        """The chain without the short histories that only open a path."""
        full = self.space.full
        return self if full.all() else Chain(self.space.within(full), self.table.within(full))

    @cached_property
    def endings(self) -> Array:
        return structure.endings(self)

    @cached_property
    def always_ends(self) -> bool:
        return bool(self.graph.reaching(self.endings).all())

    @cached_property
    def alias(self) -> Alias:
        return Alias(self.table)

    @cached_property
    def alias_to_endings(self) -> Alias:
        return self.alias.stopping_at(self.endings)

    # As a process

    @cached_property
    def initial(self) -> Discrete[T] | None:
        """The distribution of the first state, if there is one."""
        return None if self.opening is None else rows.distribution(self.space, self.opening)

    def transition(self, state: Any) -> Discrete[T]:
        """The distribution of the state after this one or, at order n, after exactly this history."""
        return rows.row(self, self.space.node(state))

    def predict(self, history: Iterable[T]) -> Discrete[T]:
        """The distribution of the next state. A history shorter than the order pools the counts."""
        return rows.predict(self, history)

    def sample(self, rng: Rng = None, *, start: Any = UNSET, history: History = None) -> Iterator[T]:
        """One path, as a lazy iterator of states, the first included."""
        return sampling.lazy_path(self, resolve(self, start, history), bit_source(rng))

    def simulate(
        self,
        steps: int | None,
        paths: int = 1,
        rng: Rng = None,
        *,
        start: Any = UNSET,
        history: History = None,
        end: Targets | None = None,
        through: Targets | None = None,
    ) -> Paths[T]:
        """Paths of `steps` steps, or to their endings; given that they `end` at or pass `through` some states."""
        steps = None if steps is None else whole_number(steps, "steps")
        return sampling.simulate(
            self, resolve(self, start, history), steps, whole_number(paths, "paths"), rng, end, through
        )

    def _rule(self, state: Any) -> Discrete[T]:
        return self.transition(state)

    def _factors(self, path: Iterable[T], start: Any, history: History, exact: bool) -> list[tuple[Fraction, int]]:
        return rows.path_factors(self, resolve(self, start, history), path, exact)

    # Structure

    @cached_property
    def states(self) -> tuple[Any, ...]:
        """The states, or at order n the full histories, in the order of the matrix."""
        return tuple(self.core.space.nodes)

    def matrix(self) -> Any:
        """The probabilities as a SciPy CSR array. A dead end's row is empty."""
        return self.core.table.sparse(self.core.table.chances).sorted_indices()

    def accessible(self, source: Any, target: Any) -> bool:
        """Whether a path leads from one state to the other, in 0 steps or more."""
        reached = self.graph.reachable(mask_of(self.space.node(source), self.table.size))
        return bool(reached[self.space.node(target)])

    def is_irreducible(self) -> bool:
        """Whether every state leads to every other."""
        return self.core.graph.class_count == 1

    def classes(self) -> list[structure.StateClass[Any]]:
        """The communicating classes, each with `.states`, `.recurrent` and `.period`."""
        return structure.classes(self.core)

    def is_reversible(self) -> bool:
        """Whether detailed balance holds with weight on every state: exactly, or within 1e-9 for floats."""
        return reversal.is_reversible(self.core.table)

    # From a start

    def after(self, steps: int, *, start: Any = UNSET, history: History = None, exact: bool = False) -> StateMap[T]:
        """Where the chain is after so many steps. An ended path stays where it ended."""
        origin, steps = resolve(self, start, history), whole_number(steps, "steps")
        return ask(self, horizon.after, exact, origin, steps)

    def forecast(self, steps: int, *, start: Any = UNSET, history: History = None, exact: bool = False) -> Forecast[T]:
        """The same at each time from 0 to `steps`."""
        return ask(self, horizon.forecast, exact, resolve(self, start, history), whole_number(steps, "steps"))

    def absorption(self, *, start: Any = UNSET, history: History = None, exact: bool = False) -> StateMap[T]:
        """The chance of each ending. They sum to less than 1 where a path may never end."""
        return ask(self, hitting.absorption, exact, resolve(self, start, history))

    def long_run(self, *, start: Any = UNSET, history: History = None, exact: bool = False) -> StateMap[T]:
        """The expected share of time in each state, in the long run."""
        return ask(self, longrun.long_run, exact, resolve(self, start, history))

    def visits(self, *, start: Any = UNSET, history: History = None, exact: bool = False) -> StateMap[T]:
        """The expected visits to each state, time 0 included; inf where a path may return for ever."""
        return ask(self, rewards.visits, exact, resolve(self, start, history))

    def first_passage(
        self,
        targets: Targets,
        steps: int,
        *,
        start: Any = UNSET,
        history: History = None,
        exact: bool = False,
    ) -> StateMap[int]:
        """For each time from 0 to `steps`, the chance of first being at one of the targets then."""
        origin, steps = resolve(self, start, history), whole_number(steps, "steps")
        return ask(self, horizon.first_passage, exact, origin, self._nodes_of(targets), steps)

    def expected_reward(
        self,
        rewards: Rewards = None,
        steps: int | None = None,
        discount_factor: Number = 1,
        *,
        transition_rewards: Rewards = None,
        time_weights: Iterable[Number] | None = None,
        start: Any = UNSET,
        history: History = None,
        exact: bool = False,
    ) -> Any:
        """The expected total of the rewards for the states at times 0 to `steps`, and for the moves between.

        What is earned at time t, or on leaving it, is multiplied by discount_factor**t and by time_weights[t].
        """
        origin, steps = resolve(self, start, history), None if steps is None else whole_number(steps, "steps")
        earnings, discount = Earnings(self, rewards, transition_rewards), checked_discount(discount_factor)
        weights = checked_time_weights(time_weights, steps)
        if steps is None:
            return ask(self, for_ever, exact, origin, earnings, discount)
        return ask(self, over_horizon, exact, origin, earnings, steps, discount, weights)

    def removal_effects(
        self, targets: Targets, *, start: Any = UNSET, history: History = None, exact: bool = False
    ) -> StateMap[T]:
        """For each other state, the share of the chance to reach the targets that is lost if paths through it fail."""
        chosen = self.space.symbols.mask(targets, "targets")
        return ask(self, removal.removal_effects, exact, resolve(self, start, history), chosen)

    # For every start at once

    def hitting_probability(self, targets: Targets, *, exact: bool = False) -> StateMap[Any]:
        """From each state, the chance of ever being at one of the targets."""
        return ask(self.core, hitting.hitting_probability, exact, self.core._nodes_of(targets))

    def hitting_time(self, targets: Targets, *, exact: bool = False) -> StateMap[Any]:
        """From each state, the expected steps to the targets: 0 on one, and inf where they may be missed."""
        return ask(self.core, hitting.hitting_time, exact, self.core._nodes_of(targets), False)

    def hitting_time_variance(self, targets: Targets, *, exact: bool = False) -> StateMap[Any]:
        """The variance of those steps."""
        return ask(self.core, hitting.hitting_time, exact, self.core._nodes_of(targets), True)

    def absorption_probabilities(self, *, exact: bool = False) -> StateMap[Any]:
        """From each state, the chance of each ending."""
        return ask(self.core, hitting.absorption_probabilities, exact)

    def absorption_time(self, *, exact: bool = False) -> StateMap[Any]:
        """From each state, the expected steps to an ending; inf where a path may never end."""
        return ask(self.core, hitting.hitting_time, exact, self.core.endings, False)

    def absorption_time_variance(self, *, exact: bool = False) -> StateMap[Any]:
        """The variance of those steps."""
        return ask(self.core, hitting.hitting_time, exact, self.core.endings, True)

    # The whole chain

    def stationary(self, *, exact: bool = False) -> StateMap[T]:
        """The one distribution that a step leaves unchanged. Raises where there is none, or several."""
        return ask(self._settled(), longrun.stationary, exact)

    def stationary_all(self, *, exact: bool = False) -> list[StateMap[T]]:
        """One stationary distribution for each closed class."""
        return ask(self.core, longrun.stationary_all, exact)

    def entropy_rate(self, base: float = 2) -> float:
        """The entropy of a step in the stationary chain; in bits, unless `base` says otherwise."""
        return longrun.entropy_rate(self._settled(), base)

    def spectral_gap(self) -> float:
        """1 less the second largest modulus of an eigenvalue."""
        return mixing.spectral_gap(self.core)

    def mixing_time(self, epsilon: float = 0.25) -> int | float:
        """The fewest steps that bring every start within `epsilon` of stationary, in total variation."""
        return mixing.mixing_time(self._settled(), epsilon)

    def reversed(self, *, exact: bool | None = None) -> Chain[T]:
        """The stationary chain run backwards. Unless told, it is exact up to 50 states and in floats beyond."""
        core = self._settled()
        reversal.require_irreducible(core)
        exact = core.table.size <= _EXACTLY_REVERSED_STATES if exact is None else exact
        space = core.space if self.order == 1 else Space(core.space.symbols, core.space.histories[:, ::-1])
        return Chain(space, ask(core, reversal.reversed_table, exact))

    def restrict(self, states: Targets) -> Chain[T]:
        """The chain on these states alone, with each row rescaled. A row that loses everything is a dead end."""
        return Chain(*structure.restricted(self, self.space.symbols.mask(states, "states")))

    def first_order(self) -> Chain[Any]:
        """The plain chain whose states are the histories, the short opening ones included."""
        if self.order == 1:
            return self
        space = Space(self.space.nodes)
        return Chain(space, self.table, self.opening, self.counts and replace(self.counts, space=space))

    def _settled(self) -> Chain[T]:
        longrun.require_one_stationary(self)
        return self.core

    def _nodes_of(self, targets: Targets) -> Array:
        return np.asarray(self.space.symbols.mask(targets, "targets")[self.space.last])

    # Other forms

    def to_networkx(self) -> Any:
        """A DiGraph whose edges have their probability as `weight`."""
        return views.to_networkx(self)

    @staticmethod
    def from_networkx(graph: Any, weight: str = "weight", initial: Any = None) -> Chain[Any]:
        """From a graph's edge weights, 1 where there is none. An undirected edge goes both ways."""
        return of_matrix(views.networkx_matrix(graph, weight), initial, counted=False)

    def __eq__(self, other: object) -> bool:
        """The same states, initial distribution and probabilities, in any order."""
        return rows.same_law(self, other) if isinstance(other, Chain) else NotImplemented

    def __hash__(self) -> int:
        return hash((self.order, self.table.size, len(self.table.targets)))

    def __repr__(self) -> str:
        return f"<{views.summary(self)}>"

    def __str__(self) -> str:
        return views.as_text(self)

    def _repr_html_(self) -> str:
        return views.as_html(self)


def of_matrix(matrix: Matrix, initial: Any, *, counted: bool) -> Chain[Any]:
    """The chain of a checked matrix. `initial` is a state, a Discrete, a mapping or None."""
    space = Space(matrix.labels)
    opening = None if initial is None else from_states(space, initial, "initial")
    return Chain(space, matrix.table, opening, Counts(space, matrix.table, scale=matrix.scale) if counted else None)
