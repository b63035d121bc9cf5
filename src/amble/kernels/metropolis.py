"""The loop of the tuned sampler: one source, run as plain Python or compiled around a compiled density.

A step is a random walk, or a jump to a draw from a mixture of Student t distributions. Each has a whole number for
its power, (freedom + dimensions) / 2, so its density needs no logarithm. Component 0 is wide, and the mixture is cut
off at a distance from it, so that no density is asked about absurd points.
"""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from amble.kernels.arrays import Array
from amble.kernels.compiler import compiled_as, dispatcher, helper


class Moves(NamedTuple):
    walk: Array  # a step of the random walk is this matrix times standard normals
    thresholds: Array  # a uniform number below thresholds[k] picks component k, and above all of them the walk
    centres: Array
    factors: Array  # lower triangular, as `walk` is
    whiteners: Array  # their inverses
    freedoms: Array
    powers: Array
    heights: Array
    reach: float  # the squared distance from component 0 at which the mixture ends


def _displace_loop(rng: Any, origin: Array, factor: Array, stretch: float, noise: Array, out: Array) -> None:
    for i in range(len(out)):
        noise[i], total = rng.standard_normal(), 0.0
        for j in range(i + 1):
            total += factor[i, j] * noise[j]
        out[i] = origin[i] + stretch * total


@compiled_as(_displace_loop)
def _displace(rng: Any, origin: Array, factor: Array, stretch: float, noise: Array, out: Array) -> None:
    np.add(origin, factor.dot(rng.normal(0.0, stretch, len(out))), out)


def _distances_loop(point: Array, centres: Array, whiteners: Array, out: Array) -> Any:
    for k in range(len(out)):
        squared = 0.0
        for i in range(len(point)):
            total = 0.0
            for j in range(i + 1):
                total += whiteners[k, i, j] * (point[j] - centres[k, j])
            squared += total * total
        out[k] = squared
    return out


@compiled_as(_distances_loop)
def _distances(point: Array, centres: Array, whiteners: Array, out: Array) -> Any:
    return np.vecdot(white := (whiteners @ (point - centres)[:, :, None])[:, :, 0], white).tolist()


def _copy_loop(source: Array, out: Array) -> None:
    for i in range(len(out)):
        out[i] = source[i]


@compiled_as(_copy_loop)
def copy_into(source: Array, out: Array) -> None:
    out[:] = source


@helper
def _mixture_density(distances: Any, freedoms: Any, powers: Any, heights: Any, reach: float) -> float:
    density = 0.0
    if distances[0] < reach:
        for k in range(len(heights)):
            density += heights[k] * (freedoms[k] / (freedoms[k] + distances[k])) ** powers[k]
    return density


def advance(
    log_density: Any, rng: Any, point: Array, height: float, moves: Moves, out: Array, tally: Array, candidate: Array
) -> tuple[int, float]:
    """Fills `out` with the next states after `point`, whose log density is `height`.

    `tally` counts the walks and the jumps, each as tried and as accepted. Returns the rows filled and the last
    height; a log density of NaN or +inf stops the loop, and is returned with its point left in `candidate`.
    """
    walk, thresholds, centres, factors, whiteners, freedoms, powers, heights, reach = moves
    current, scratch, distances = point.copy(), np.empty(len(point)), np.empty(len(heights))
    here, there, jump_share = -1.0, 0.0, thresholds[-1]  # the mixture's densities; -1 until one is needed
    walks = walked = jumps = jumped = 0
    for row in range(len(out)):
        choice, is_open, odds = rng.random(), True, 1.0
        if choice < jump_share:
            k, jumps = 0, jumps + 1
            while choice >= thresholds[k]:
                k += 1
            stretch = math.sqrt(freedoms[k] / (2 * rng.standard_gamma(freedoms[k] / 2)))
            _displace(rng, centres[k], factors[k], stretch, scratch, candidate)
            if here < 0:
                here = _mixture_density(
                    _distances(current, centres, whiteners, distances), freedoms, powers, heights, reach
                )
            there = _mixture_density(
                _distances(candidate, centres, whiteners, distances), freedoms, powers, heights, reach
            )
            is_open = here > 0 and there > 0
            odds = here / there if is_open else 0.0
        else:
            _displace(rng, current, walk, 1.0, scratch, candidate)
            walks, there = walks + 1, -1.0
        if is_open:
            proposed = log_density(candidate, scratch)
            if not proposed < math.inf:
                return row, proposed
            odds *= math.exp(min(proposed - height, 700.0))
            if odds >= 1 or rng.random() < odds:
                copy_into(candidate, current)
                height, here = proposed, there
                walked, jumped = walked + (there < 0), jumped + (there > 0)
        copy_into(current, out[row])
    tally[0], tally[1], tally[2], tally[3] = walks, walked, jumps, jumped
    return len(out), height


@cache
def compiled_advance() -> Any:
    return dispatcher(advance, cached=False)
