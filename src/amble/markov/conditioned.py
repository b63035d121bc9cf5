"""Paths given conditions: drawn and rejected while that is cheap, and otherwise from the conditioned chain."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from amble.base.errors import AmbleError, LimitError
from amble.base.progress import progress
from amble.base.randomness import bit_source
from amble.kernels.arrays import Array
from amble.kernels.walk import ENDLESS, walk
from amble.markov.backward import Backward
from amble.markov.conditions import Conditions
from amble.markov.paths import Paths
from amble.markov.start import Start

if TYPE_CHECKING:
    from amble.markov.chain import Chain

_STEPS_PER_EDGE = 10  # rejection may take about as long as a backward pass would
_LARGEST_BATCH_STEPS = 4_000_000
_FRUITLESS_STEPS = 20_000_000


class Conditioned:
    """`asked` maps the name of each condition, as an error would cite it, to a function that adds it."""

    def __init__(
        self,
        chain: Chain[Any],
        start: Start,
        base: Conditions,
        asked: Mapping[str, Callable[[Conditions], Conditions]],
        rng: np.random.Generator,
        noun: str = "path",
    ) -> None:
        self._chain, self._start, self._base, self._asked, self._rng, self._noun = (
            chain,
            start,
            base,
            asked,
            rng,
            noun,
        )
        self._conditions = self._with(list(asked))
        self._backward: Backward | None = None
        self._tried = self._kept = self._steps = 0

    def draw(self, count: int) -> Paths[Any]:
        """`count` independent paths."""
        parts, found, fruitless = list[Paths[Any]](), 0, 0
        with progress("Searching", count) as advance:
            while found < count or not parts:
                nodes, offsets, kept = self._batch(count - found)
                codes = self._chain.space.last[nodes]
                kept &= self._conditions.met_by(codes, offsets)
                self._tried, self._kept, self._steps = (
                    self._tried + len(kept),
                    self._kept + int(kept.sum()),
                    self._steps + len(nodes),
                )
                parts.append(
                    Paths(self._chain.space.symbols, codes, offsets).take(np.flatnonzero(kept)[: count - found])
                )
                found, fruitless = found + len(parts[-1]), 0 if kept.any() else fruitless + len(nodes)
                advance(len(parts[-1]))
                if self._backward and fruitless > _FRUITLESS_STEPS:
                    raise LimitError(
                        f"The search for a {self._noun} with {' and '.join(self._asked)} passed its work limit of "
                        f"{_FRUITLESS_STEPS:,} steps. Loosen the limits on length."
                    )
        return Paths.joined(parts)

    def _batch(self, wanted: int) -> tuple[Array, Array, Array]:
        chain, conditions = self._chain, self._conditions
        length = (
            (self._steps + 1) / (self._tried + 1)
            if self._tried or not conditions.cut_off
            else conditions.most_steps or 1
        )
        needed = wanted * (self._tried + 1) / (self._kept + 1)
        if self._backward is None and self._asked and not self._rejection_pays(self._steps + needed * length):
            self._backward = self._conditioned_chain()
            self._tried, self._kept, self._steps, needed = 0, 0, 0, wanted
        size = wanted if not self._asked else int(min(needed * 1.1 + 4, max(_LARGEST_BATCH_STEPS / length, 1)))
        if self._backward:
            return self._backward.draw(size, self._rng)
        bits, most = bit_source(self._rng), conditions.most_steps
        alias = chain.alias if conditions.cut_off else chain.alias_to_endings
        steps = ENDLESS if most is None else most + (not conditions.cut_off)
        return *walk(alias, self._start.draws(size, bits), steps, bits), np.ones(size, dtype=bool)

    def _rejection_pays(self, steps: float) -> bool:
        if self._conditions.most_steps is None and not self._chain.always_ends:
            return False
        return self._kept * 8 >= self._tried or steps <= _STEPS_PER_EDGE * len(self._chain.table.targets)

    def _conditioned_chain(self) -> Backward:
        backward = Backward(self._chain, self._start, self._conditions)
        if backward.is_possible():
            return backward
        culprits = list(self._asked)
        for name in culprits[::-1]:  # drop each condition that is not needed for the clash
            fewer = [other for other in culprits if other != name]
            if fewer and not Backward(self._chain, self._start, self._with(fewer)).is_possible():
                culprits = fewer
        together, remedy = (" at once", "one") if len(culprits) > 1 else ("", "it")
        raise AmbleError(f"No {self._noun} can meet {' and '.join(culprits)}{together}. Loosen or drop {remedy}.")

    def _with(self, names: list[str]) -> Conditions:
        conditions = self._base
        for name in names:
            conditions = self._asked[name](conditions)
        return conditions
