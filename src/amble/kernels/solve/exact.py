"""Exact solutions: thin elimination where little fills in, lifting on larger graphs, FLINT on dense ones."""

import math
from contextlib import suppress
from functools import partial

import numpy as np

from amble.base import limits
from amble.base.errors import LimitError
from amble.kernels.arithmetic import EXACT
from amble.kernels.arrays import Array, object_array
from amble.kernels.solve.lifting import Lifter
from amble.kernels.solve.system import System
from amble.kernels.solve.thin import ThinFactors, TooMuchWork
from amble.kernels.table import Table

_SMALL = 120
_THIN_WORK_PER_STATE = 8
_LIFTED_SOURCES = 20


def solve_exactly(system: System, sources: Array, left: bool) -> Array:
    """The solution for each row of `sources`."""
    size, edges = system.size, len(system.links.targets)
    thin = partial(_solve_thin, system, sources, left)
    if size > _SMALL:
        with suppress(TooMuchWork):
            return thin(_THIN_WORK_PER_STATE * size)
    # A whole diagonal entry is at least the number of its row's other entries, which bounds the digits from below.
    least_bits = np.log2(np.maximum(system.links.degrees - 1, 1)).sum()
    if edges <= limits.EXACT_WORK and least_bits * edges <= _most_bit_steps(size, edges):
        matrix, scales = _whole_matrix(system, left)
        if (solutions := _solve_whole(matrix, sources if left else sources * scales)) is not None:
            return solutions * scales if left else solutions
    with suppress(TooMuchWork):
        if size <= _SMALL or _fill_work(system) <= limits.EXACT_WORK:
            return thin(limits.EXACT_WORK)
    raise LimitError(
        f"An exact answer on {size:,} states and {edges:,} transitions would be too large to finish. "
        "Leave out exact=True: the floats have 8 correct digits."
    )


def _most_bit_steps(size: int, edges: int) -> int:
    """The limit on the answer's bits times the edges. FLINT gets through those far faster than lifting does."""
    return limits.EXACT_BITS * (40 if 2 * edges > size * size else 4)


def _solve_thin(system: System, sources: Array, left: bool, budget: int) -> Array:
    factors = ThinFactors(system, budget)
    return np.array([factors.solve(source, left) for source in sources], dtype=object)


def _fill_work(system: System) -> float:
    from amble.kernels.solve.ordering import order
    from amble.kernels.solve.shape import is_well_mixed

    return math.inf if is_well_mixed(system.links) else order(system.links).work


def _whole_matrix(system: System, left: bool) -> tuple[Table, Array]:
    """A with each row scaled to whole numbers, transposed for a left solve; and the scales."""
    links, nodes = system.links, np.arange(system.size)
    rows, columns = np.concatenate([links.sources, nodes]), np.concatenate([links.targets, nodes])
    entries = np.concatenate([links.weights, system.diagonal]).tolist()
    tops = object_array([int(entry.numerator) for entry in entries])
    bottoms = object_array([int(entry.denominator) for entry in entries])
    scales = np.ones(system.size, dtype=object)
    np.lcm.at(scales, rows, bottoms)
    if left:  # the scales end up in the unknowns, and lifting needs those to be of like size
        longest = max(scales).bit_length()
        scales <<= object_array([max(0, longest - scale.bit_length() - 16) for scale in scales])
    whole = tops * (scales[rows] // bottoms)
    whole[: len(links.targets)] *= -1
    return Table.from_edges(system.size, *((columns, rows) if left else (rows, columns)), whole), scales


def _solve_whole(matrix: Table, sources: Array) -> Array | None:
    size, edges = matrix.size, len(matrix.targets)
    # The determinant of such a matrix, the denominator of every answer, is at most its diagonal's product.
    bits = sum(map(math.log2, matrix.weights[matrix.sources == matrix.targets]))
    if size > _SMALL and bits * max(edges, 4 * size * len(sources)) > _most_bit_steps(size, edges):
        return None
    common = math.lcm(*{int(value.denominator) for value in sources.flat})
    whole = object_array([int((value * common).numerator) for value in sources.flat]).reshape(sources.shape)
    if size > _SMALL and edges < size * size / 10 and (len(sources) <= _LIFTED_SOURCES or size > 20 * len(sources)):
        with suppress(OverflowError, RuntimeError):  # too large, or singular, in floats
            lifter, solutions = Lifter(matrix, bits), []
            for source in whole:
                if (found := lifter.solve(source)) is None:
                    break
                solutions.append(EXACT.ratios(found[0], found[1] * common))
            else:
                return np.array(solutions, dtype=object)
    return _solve_dense(matrix, whole) / common if size <= limits.EXACT_DENSE_STATES else None


def _solve_dense(matrix: Table, sources: Array) -> Array:
    from flint import fmpz_mat

    dense = fmpz_mat(matrix.size, matrix.size)
    for row, column, entry in zip(matrix.sources.tolist(), matrix.targets.tolist(), matrix.weights.tolist()):
        dense[row, column] = entry
    solutions = dense.solve(fmpz_mat(sources.T.tolist()))
    return object_array(solutions.entries()).reshape(sources.shape[::-1]).T
