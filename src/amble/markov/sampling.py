"""Paths from a chain, on the compiled sampler."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from amble.base.errors import AmbleError, listing
from amble.base.randomness import Bits, Rng, bit_source, generator
from amble.kernels.walk import ENDLESS, check_size, walk
from amble.markov.conditioned import Conditioned
from amble.markov.conditions import Conditions
from amble.markov.paths import Paths
from amble.markov.space import Targets
from amble.markov.start import Start

if TYPE_CHECKING:
    from amble.markov.chain import Chain

_FIRST_CHUNK, _LARGEST_CHUNK = 16, 1 << 14


def simulate(
    chain: Chain[Any],
    start: Start,
    steps: int | None,
    count: int,
    rng: Rng,
    end: Targets | None,
    through: Targets | None,
) -> Paths[Any]:
    check_size(count)
    symbols = chain.space.symbols
    if end is not None or through is not None:
        asked: dict[str, Callable[[Conditions], Conditions]] = {}
        if end is not None:
            last = symbols.mask(end, "end")
            asked[f"end=[{listing(symbols.subset(last))}]"] = lambda conditions: replace(conditions, end=[last])
        if through is not None:
            passed = symbols.mask(through, "through")
            asked[f"through=[{listing(symbols.subset(passed))}]"] = lambda conditions: replace(
                conditions, through=[[passed]]
            )
        base = Conditions(len(symbols), most_steps=steps, cut_off=steps is not None)
        noun = "path that runs to an ending" if steps is None else f"path of {steps:,} steps"
        return Conditioned(chain, start, base, asked, generator(rng), noun).draw(count)
    if steps is None:
        _require_ending(chain, start)
    bits, alias = bit_source(rng), chain.alias_to_endings if steps is None else chain.alias
    nodes, offsets = walk(alias, start.draws(count, bits), ENDLESS if steps is None else steps, bits)
    return Paths(symbols, nodes if chain.order == 1 else chain.space.last[nodes], offsets)


def lazy_path(chain: Chain[Any], start: Start, bits: Bits) -> Iterator[Any]:
    """One path, walked a growing chunk at a time."""
    nodes, steps = start.draws(1, bits), _FIRST_CHUNK
    while len(nodes):
        yield from chain.space.symbols.at(chain.space.last[nodes])
        nodes, steps = walk(chain.alias, nodes[-1:], steps, bits)[0][1:], min(2 * steps, _LARGEST_CHUNK)


def _require_ending(chain: Chain[Any], start: Start) -> None:
    if chain.always_ends:
        return
    trapped = chain.graph.reachable(start.mask(chain.table.size)) & ~chain.graph.reaching(chain.endings)
    if trapped.any():
        raise AmbleError(
            f"A path might never end: no ending can be reached from "
            f"{listing(map(chain.space.label, np.flatnonzero(trapped)))}. Give a number of steps."
        )
