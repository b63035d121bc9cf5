"""Counts observations, and builds a chain from them."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from fractions import Fraction
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

from amble.base.display import show
from amble.base.errors import AmbleError
from amble.base.rationals import Number, as_weight, over_common_denominator
from amble.kernels.arrays import Array, mask_of, scaled, whole_array
from amble.kernels.count import count_grams, merge_grams
from amble.learn.assembly import assemble, grams_of, tabulate
from amble.markov.chain import Chain
from amble.markov.counts import Counts
from amble.markov.paths import Paths, is_missing
from amble.markov.space import Labels, as_sequence, checked_order

T = TypeVar("T")

_SHORT_SEQUENCE = 200


class MarkovBuilder(Generic[T]):
    """Openings, transitions and stops, counted apart. Builders of one order add with `+`."""

    def __init__(self, order: int = 1) -> None:
        self.order = checked_order(order)
        self._first: Labels | None = None  # the states declared before all others, if they came as Labels
        self._single: dict[tuple[int, ...], int | Fraction] = {}  # grams added one at a time
        self._parts: list[tuple[Array, Array]] = []  # grams, and their counts times the scale
        self._scale = 1

    @staticmethod
    def from_counts(counts: Counts) -> MarkovBuilder[Any]:
        """A builder that goes on from the counts of a chain."""
        builder: MarkovBuilder[Any] = MarkovBuilder(counts.space.order)
        builder.declare(counts.space.symbols)
        builder.add_grams(counts.space.symbols, *grams_of(counts))
        return builder

    def declare(self, states: Iterable[T]) -> None:
        """Lists states before they are counted, so that the chain has them in this order."""
        if isinstance(states, Labels) and self._first is None and "_digits" not in self.__dict__:
            self._first = states
            return
        for state in states:
            self._digits.setdefault(state, len(self._digits) + 1)

    @cached_property
    def _digits(self) -> dict[T, int]:
        """From 1: digit 0 marks the outside of a sequence. A large vocabulary is hashed only if more states come."""
        return {state: digit for digit, state in enumerate(self._first or (), start=1)}

    @property
    def _states(self) -> Collection[T]:
        return self._first.values if self._first and "_digits" not in self.__dict__ else self._digits

    def add_initial(self, state: T, weight: Number = 1) -> None:
        """Counts one sequence as opening with this state."""
        self._add_states([state], weight, opens=True, stops=False)

    def add_transition(self, source: Any, target: T, weight: Number = 1) -> None:
        """Counts one move. At order n, `source` is a tuple of the last n states, or of fewer after an opening."""
        history = [source] if self.order == 1 else as_sequence(source, "the source at this order")
        if not 0 < len(history) <= self.order:
            raise AmbleError(f"A history at order {self.order} has 1 to {self.order} states, unlike {show(source)}.")
        self._add_states([*history, target], weight, opens=False, stops=False)

    def add_sequence(self, sequence: Iterable[T], weight: Number = 1) -> None:
        """Counts a sequence's opening, its transitions and its stop."""
        if isinstance(sequence, list | tuple) and len(sequence) < _SHORT_SEQUENCE:
            self._add_states(sequence, weight, opens=True, stops=True)
        else:
            if isinstance(sequence, str):
                raise AmbleError(f"A string is not a sequence of states. Write list({show(sequence)}) or .split().")
            self.add_sequences([sequence], None if weight == 1 else [weight])

    def add_sequences(self, sequences: Iterable[Iterable[T]], weights: Iterable[Number] | None = None) -> None:
        """Counts many sequences at once, each as often as its weight says."""
        paths = Paths.of(sequences)
        given = paths.weights if weights is None else weights
        whole, scale = (None, 1) if given is None else whole_weights(given, len(paths))
        if len(paths.codes):
            for grams, counts in count_grams(paths.codes, paths.offsets, len(paths.labels), self.order, whole):
                self.add_grams(paths.labels, grams, counts, scale)

    def update(self, other: MarkovBuilder[T], weight: Number = 1) -> None:
        """Adds another builder's counts, times a weight."""
        if other.order != self.order:
            raise AmbleError(f"Counts of order {self.order} and of order {other.order} cannot be added.")
        share, (grams, counts) = as_weight(weight, "A weight"), other._merged()
        if share:
            self.add_grams(
                Labels(list(other._states)),
                grams,
                scaled(counts, share.numerator),
                other._scale * share.denominator,
            )

    def __add__(self, other: MarkovBuilder[T]) -> MarkovBuilder[T]:
        if not isinstance(other, MarkovBuilder):
            return NotImplemented
        total: MarkovBuilder[T] = MarkovBuilder(self.order)
        total.update(self)
        total.update(other)
        return total

    @property
    def counts(self) -> Counts:
        """What has been counted so far."""
        return tabulate(*self.grams())

    def grams(self) -> tuple[Labels, Array, Array, int]:
        """The same, in the form that `add_grams` takes."""
        return Labels(list(self._states)), *self._merged(), self._scale

    def build(self, end: Any = None, smoothing: Number = 0) -> Chain[T]:
        """The chain of the counts so far. `end` names a new state for the sequences that stop early."""
        grams, counts = self._merged()
        if not len(grams):
            raise AmbleError("Nothing has been counted, so there is no chain to build. Add a sequence first.")
        return assemble(list(self._states), grams, counts, self._scale, end, as_weight(smoothing, "smoothing"))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, MarkovBuilder):
            return NotImplemented
        return self.order == other.order and self.counts == other.counts

    def __repr__(self) -> str:
        return f"<MarkovBuilder of order {self.order}: {len(self._states):,} states>"

    def _add_states(self, states: Iterable[Any], weight: Number, *, opens: bool, stops: bool) -> None:
        amount = weight if type(weight) is int and weight >= 0 else as_weight(weight, "A weight")
        known, states = self._digits, list(states)
        if not amount or not states:
            return
        # Every new state is checked before any is kept, so that a refused call changes nothing.
        new = [state.item() if isinstance(state, np.generic) else state for state in states if state not in known]
        if new and any(map(is_missing, new)):
            raise AmbleError(f"A missing value cannot be a state: {show(states)}. Split the sequence there.")
        self.declare(new)
        digits = (*[0] * self.order, *map(known.__getitem__, states), *[0] * stops)
        for first in range(0 if opens else len(states) - 1, len(states) + stops):
            gram = digits[first : first + self.order + 1]
            self._single[gram] = self._single.get(gram, 0) + amount

    def add_grams(self, labels: Labels, grams: Array, counts: Array, scale: int) -> None:
        """Adds counted grams, as `kernels.count` defines them, whose digit d means `labels[d - 1]`."""
        if labels is self._first:
            self._append(grams, counts, scale)
            return
        used = mask_of(grams.ravel(), len(labels) + 1)[1:]
        known, digits = self._digits, np.zeros(len(labels) + 1, dtype=np.int32)
        digits[1:][used] = [known.setdefault(state, len(known) + 1) for state in labels.subset(used)]
        self._append(grams if np.array_equal(digits, np.arange(len(digits))) else digits[grams], counts, scale)

    def _append(self, grams: Array, counts: Array, scale: int) -> None:
        common = math.lcm(self._scale, scale)
        self._parts = [(old, scaled(weights, common // self._scale)) for old, weights in self._parts]
        self._parts.append((grams, scaled(counts, common // scale)))
        self._scale = common
        # Merging only when the newer parts outweigh the oldest keeps the total work near-linear.
        if len(self._parts) > 64 or sum(len(part) for part, _ in self._parts[1:]) > max(
            len(self._parts[0][0]), 1 << 20
        ):
            self._parts = [merge_grams(self._parts, len(self._states) + 1)]

    def _merged(self) -> tuple[Array, Array]:
        if self._single or not self._parts:
            whole, scale = over_common_denominator(self._single.values())
            self._append(
                np.array(list(self._single), dtype=np.int32).reshape(-1, self.order + 1),
                whole_array(whole),
                scale,
            )
            self._single = {}
        self._parts = [merge_grams(self._parts, len(self._states) + 1)]
        return self._parts[0]


def whole_weights(weights: Iterable[Any], sequences: int) -> tuple[Array, int]:
    """The weights times a scale that makes them whole, and that scale."""
    given: Any = np.asarray(weights) if hasattr(weights, "__array__") else list(weights)
    if len(given) != sequences:
        raise AmbleError(f"There are {sequences:,} sequences but {len(given):,} weights. Give one for each.")
    if isinstance(given, np.ndarray) and given.dtype.kind == "i" and given.min(initial=0) >= 0:
        return whole_array(given), 1
    exact: dict[Any, Fraction] = {}
    for number, weight in enumerate(given):
        if weight not in exact:
            exact[weight] = as_weight(weight, f"The weight of sequence {number}")
    whole, scale = over_common_denominator(exact.values())
    return whole_array(list(map(dict(zip(exact, whole)).__getitem__, given))), scale
