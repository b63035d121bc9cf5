"""Picks the method from the kind of number and the shape of the graph."""

from contextlib import suppress

import numpy as np

from amble.base import limits
from amble.base.errors import LimitError
from amble.kernels.arithmetic import EXACT, FLOAT, Unassured
from amble.kernels.arrays import Array, mask_of
from amble.kernels.solve.clusters import heaviest, inflow_ratio, solve_by_clusters
from amble.kernels.solve.exact import solve_exactly
from amble.kernels.solve.frontal import Factors
from amble.kernels.solve.iteration import iterate
from amble.kernels.solve.ordering import Ordering, order
from amble.kernels.solve.peeling import solve_peeled
from amble.kernels.solve.shape import is_well_mixed
from amble.kernels.solve.system import System
from amble.kernels.solve.thin import ThinFactors, TooMuchWork

_ORDERABLE_WHEN_MIXED = 30_000
_PIN_ATTEMPTS = 3
_CHEAP_WORK = 10**11  # a few seconds of elimination


def solve(system: System, sources: Array, *, left: bool) -> Array:
    """x = b + Q x, or x = b + x Q if `left`, for a non-negative vector b or for each row of a matrix."""
    if not sources.size:
        return sources
    rows = np.atleast_2d(sources)
    method = _solve_floats if system.numbers is FLOAT else solve_exactly if system.numbers is EXACT else _solve_wide
    return method(system, rows, left).reshape(sources.shape)


def balance(system: System, classes: Array) -> Array:
    """The stationary shares within each class of a system without leaks. Each class has two nodes or more.

    The visits between two returns to a pinned node are in proportion to them.
    """
    numbers = system.numbers
    guess = inflow_ratio(system) if numbers is FLOAT else np.zeros(system.size)
    for _ in range(_PIN_ATTEMPTS):
        pinned = mask_of(heaviest(classes, guess), system.size)
        source = numbers.full(system.size)
        source[pinned] = system.diagonal[pinned]
        try:
            with system.cut_before(pinned) as excursion:
                visits = solve(excursion, source, left=True)
        except Unassured as failure:
            if failure.estimate is None:
                raise
            guess = np.nan_to_num(failure.estimate[0])  # a light pin makes the others overflow
            continue
        totals = numbers.sum_by(classes, visits, int(classes.max()) + 1)
        return np.asarray(visits / totals[classes])
    raise Unassured


def returns(system: System) -> Array:
    """The expected visits to each node by a path that starts there: the diagonal of (I - Q)^-1."""
    if system.numbers is FLOAT and system.size:
        ordering = _ordering(system)
        if ordering and ordering.affords_inversion:
            return Factors(system, ordering).inverse_diagonal()
    elif system.size <= limits.EXACT_INVERSE_STATES:
        identity = system.numbers.full((system.size, system.size))
        np.fill_diagonal(identity, system.numbers.full(1, 1)[0])
        return solve(system, identity, left=False).diagonal()
    remedy = "Leave out exact=True." if system.numbers is EXACT else "Merge rare states, or restrict the chain."
    raise LimitError(f"These {system.size:,} states are too many, or too closely knit, for this question. {remedy}")


def _solve_floats(system: System, sources: Array, left: bool) -> Array:
    well_mixed = is_well_mixed(system.links) and (len(sources) < 8 or system.size > 8000)
    ordering = None if well_mixed else _ordering(system)
    if ordering is None or ordering.work > _CHEAP_WORK * len(sources):
        with suppress(Unassured):
            return _solve_mixed(system, sources, left)
        with suppress(Unassured):
            return solve_peeled(system, sources, left, _solve_mixed)
    if (ordering := _ordering(system) if well_mixed else ordering) is None:
        raise _beyond_reach(system, "mix too slowly for iteration and are too closely knit for elimination")
    return Factors(system, ordering).solve(sources, left)


def _solve_mixed(system: System, sources: Array, left: bool) -> Array:
    try:
        return iterate(system, sources, left)
    except Unassured:
        return solve_by_clusters(system, sources, left)


def _ordering(system: System) -> Ordering | None:
    """An order of elimination that is affordable, if one can be found in good time."""
    links = system.links
    if system.size > _ORDERABLE_WHEN_MIXED and np.median(links.degrees) > 3 and is_well_mixed(links):
        return None
    ordering = order(links)
    return ordering if ordering.is_affordable else None


def _solve_wide(system: System, sources: Array, left: bool) -> Array:
    ordering = _ordering(system)
    with suppress(TooMuchWork):
        if ordering and ordering.work <= limits.WIDE_WORK:
            factors = ThinFactors(system, 2 * limits.WIDE_WORK)
            return np.array([factors.solve(source, left) for source in sources], dtype=object)
    raise _beyond_reach(
        system, "need more range or digits than a float has, and are too closely knit for wider numbers"
    )


def _beyond_reach(system: System, reason: str) -> LimitError:
    return LimitError(
        f"The answer cannot be assured to 8 digits: these {system.size:,} states {reason}. "
        "Merge or restrict states, or estimate it with simulate."
    )
