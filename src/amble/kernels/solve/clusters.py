"""Well-mixed clusters that only tiny rates join, where iteration alone cannot reach the bound.

One node in each cluster is pinned. Paths between the pins are short, so iteration finds where they lead, and
the small system among the pins is eliminated. Putting the two together takes no subtraction.
"""

import numpy as np

from amble.kernels.arithmetic import FLOAT, Unassured
from amble.kernels.arrays import Array, mask_of
from amble.kernels.graph import Graph
from amble.kernels.solve.frontal import Factors
from amble.kernels.solve.iteration import iterate
from amble.kernels.solve.ordering import order
from amble.kernels.solve.system import TOLERANCE, System
from amble.kernels.table import Table

_TINY = 1e-5
_MOST_PINS = 64


def heaviest(groups: Array, weights: Array) -> Array:
    """For each distinct group, in ascending order, the position of its largest weight."""
    if (groups == groups[0]).all():
        return np.array([weights.argmax()])
    ranked = np.lexsort((-weights, groups))
    return np.asarray(ranked[np.diff(groups[ranked], prepend=-1) != 0])


def inflow_ratio(system: System) -> Array:
    """A cheap guess at which nodes paths spend most time in."""
    return np.asarray(system.operator.T @ np.ones(system.size) / system.diagonal)


def solve_by_clusters(system: System, sources: Array, left: bool) -> Array:
    """The solution for each row of `sources`, or Unassured."""
    pins = _pins(system)
    count, inner = len(pins), ~mask_of(pins, system.size)
    rates = system.links.sparse(system.links.weights)
    rates = rates if left else rates.T.tocsr()  # so that both sides read as a left solve
    # The errors of the paths between pins add up in the small system, so each gets a part of the tolerance.
    tolerance = TOLERANCE / (2 * count + 2)
    starts = np.vstack([rates[pins][:, inner].toarray(), sources[:, inner]])
    excursions, direct = np.split(iterate(system.within(inner), starts, left, tolerance), [count])
    arrivals = rates[inner][:, pins]
    between = rates[pins][:, pins].toarray() + excursions @ arrivals
    if left:
        leak = system.leak[pins] + excursions @ system.leak[inner]
    else:
        [escape] = iterate(system.within(inner), system.leak[np.newaxis, inner], left, tolerance)
        between, leak = between.T, system.leak[pins] + escape @ arrivals
    np.fill_diagonal(between, 0)
    rows, columns = np.nonzero(between)
    small = System(Table.from_sorted_edges(count, rows, columns, between[rows, columns]), leak, FLOAT)
    solutions = np.empty_like(sources)
    solutions[:, pins] = Factors(small, order(small.links)).solve(sources[:, pins] + direct @ arrivals, left)
    solutions[:, inner] = direct + solutions[:, pins] @ excursions
    if solutions[:, pins].max() > 1e200 or 0 < solutions.min() < 1e-280 * solutions[:, pins].max():
        raise Unassured  # entries of the excursions that are too small to be assured would count
    return solutions


def _pins(system: System) -> Array:
    """A heavy node of each class that is closed once the tiny rates are left out."""
    links = system.links
    graph = Graph(links.with_edges(links.weights > _TINY * system.diagonal[links.sources]))
    members = np.flatnonzero(graph.recurrent & (np.bincount(graph.classes)[graph.classes] > 1))
    if not 0 < len(np.unique(graph.classes[members])) <= _MOST_PINS:
        raise Unassured
    return members[heaviest(graph.classes[members], inflow_ratio(system)[members])]
