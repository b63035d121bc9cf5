"""A quick look at a graph, to choose between elimination and iteration."""

import numpy as np

from amble.kernels.arrays import spans
from amble.kernels.table import Table

_WIDE_FRONTIER = 1200
_DEPTH = 16
_PROBES = 3


def is_well_mixed(links: Table) -> bool:
    """Whether a few steps lead to a great many nodes, as in a random or dense graph and unlike on a grid."""
    if links.size <= _WIDE_FRONTIER:
        return False
    for start in np.linspace(0, links.size - 1, _PROBES + 2)[1:-1].astype(np.int64):
        seen, frontier = np.zeros(links.size, dtype=bool), start[np.newaxis]
        for _ in range(_DEPTH):
            seen[frontier] = True
            reached = links.targets[spans(links.offsets[frontier], links.degrees[frontier])]
            frontier = np.unique(reached[~seen[reached]])
            if len(frontier) > _WIDE_FRONTIER:
                return True
    return False
