"""What is gained by the paths that enter a group of nodes, for every group from one factorisation.

Let N be the group's block of (I - Q)^-1, a the visits to its nodes, and h what a path gains from each of them.
Paths first enter it with the chances f = a N^-1, and gain r = N^-1 h without coming back. The answer is
f h = a r = f N r. Since f and r are not negative, small relative errors in a, h and N stay small in it.
"""

from contextlib import suppress

import numpy as np

from amble.kernels.arithmetic import FLOAT, Unassured
from amble.kernels.arrays import Array, offsets_of
from amble.kernels.solve.frontal import Factors
from amble.kernels.solve.ordering import order
from amble.kernels.solve.shape import is_well_mixed
from amble.kernels.solve.system import FLOOR, TOLERANCE, System
from amble.kernels.table import Table

_MOST_PAIRS = 20_000_000


def gained_through(system: System, groups: Array, visits: Array, gains: Array) -> Array:
    """The answer for each group number, in floats. It is NaN where the group needs a solve of its own."""
    links, sizes = system.links, np.bincount(groups)
    answers = np.where(sizes > 0, np.nan, 0)
    # On a well-mixed graph, those solves are short iterations, and a factorisation would fill in.
    if not system.size or sizes @ sizes > _MOST_PAIRS or is_well_mixed(links):
        return answers
    nodes, firsts = np.argsort(groups), offsets_of(sizes)
    by_size = [nodes[firsts[:-1][sizes == size, None] + np.arange(size)] for size in np.unique(sizes[sizes > 0])]
    pairs = [np.broadcast_arrays(members[:, :, None], members[:, None, :]) for members in by_size]
    rows, columns = (np.concatenate([pair[side].ravel() for pair in pairs]) for side in (0, 1))
    # Edges of rate 0 within each group put its block into the pattern of the factors.
    rates = np.append(links.weights, np.zeros(len(rows)))
    joined = Table.from_edges(system.size, np.append(links.sources, rows), np.append(links.targets, columns), rates)
    if not (ordering := order(joined)).affords_inversion:
        return answers
    with suppress(Unassured, np.linalg.LinAlgError):
        entries = Factors(System(joined, system.leak, FLOAT), ordering).inverse_at(rows, columns)
        for members, (places, _) in zip(by_size, pairs):
            blocks, entries = entries[: places.size].reshape(places.shape), entries[places.size :]
            answers[groups[members[:, 0]]] = _assured(blocks, visits[members], gains[members])
    return answers


def _assured(blocks: Array, a: Array, h: Array) -> Array:
    """a N^-1 h for each of a stack of blocks, or NaN.

    However f and r were found, f h + a r - f N r misses it by (a - f N) N^-1 (h - N r). N^-1 is I less a chain
    under which h cannot grow, so that is at most 2 a h times the two relative residuals.
    """
    f = np.linalg.solve(blocks.swapaxes(1, 2), a[..., None])[..., 0].clip(min=0)
    r = np.linalg.solve(blocks, h[..., None])[..., 0].clip(min=0)
    found_a, found_h = np.einsum("gi,gij->gj", f, blocks), np.einsum("gij,gj->gi", blocks, r)
    answers = (f * h + (a - found_a) * r).sum(axis=1)
    misfit_a, misfit_h = (
        (np.abs(given - found) / (given + FLOOR)).max(axis=1) + TOLERANCE
        for given, found in ((a, found_a), (h, found_h))
    )
    most = ((a + FLOOR) * (h + FLOOR)).sum(axis=1)
    underflow = 1e-120 * a.sum(axis=1) * h.sum(axis=1)  # what entries of N too small for a float could add
    error = 2 * misfit_a * misfit_h * most + underflow
    return np.where(error <= TOLERANCE / 10 * np.maximum(answers, FLOOR), answers.clip(min=0), np.nan)
