"""A chain from observed sequences."""

from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np

from amble.base.errors import AmbleError, listing
from amble.base.rationals import Number
from amble.kernels.arrays import mask_of
from amble.learn.builder import MarkovBuilder
from amble.markov.chain import Chain

T = TypeVar("T")


def fit(
    sequences: Iterable[Iterable[T]],
    order: int = 1,
    weights: Iterable[Number] | None = None,
    end: Any = None,
    censored: bool = False,
    smoothing: Number = 0,
) -> Chain[T]:
    """The chain that many sequences make most likely. No pair spans two sequences.

    Where some state is never left and some sequence stops at another, say why it stopped: `end="exit"` sends
    such stops to that new state, and `censored=True` ignores them. `smoothing` is a pseudocount for every cell
    of each observed row.
    """
    builder: MarkovBuilder[T] = MarkovBuilder(order)
    builder.add_sequences(sequences, weights)
    return fit_counted(builder, end, censored, smoothing)


def fit_counted(builder: MarkovBuilder[T], end: Any, censored: bool, smoothing: Number) -> Chain[T]:
    """The same, for sequences that a builder has counted."""
    if end is not None and censored:
        raise AmbleError("Give end or censored, not both: a sequence that stops early either left or was cut off.")
    chain = builder.build(end, smoothing)
    if end is None and not censored:
        _refuse_unexplained_stops(chain)
    return chain


def _refuse_unexplained_stops(chain: Chain[Any]) -> None:
    space, counts = chain.space, chain.counts
    assert counts is not None and counts.stopped is not None
    is_left = mask_of(space.last[chain.table.degrees > 0], len(space.symbols))
    early = mask_of(space.last[np.flatnonzero(counts.stopped)], len(is_left)) & is_left
    if early.any() and not is_left.all():
        raise AmbleError(
            f"No sequence goes on from {listing(space.symbols.subset(~is_left))}, but some stop early, at "
            f'{listing(space.symbols.subset(early))}. If those left, give end="exit" to send them to a new state. '
            "If only the recording stopped, give censored=True."
        )
