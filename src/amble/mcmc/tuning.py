"""Warm-up: learns the scale and covariance of a random walk, and a mixture to jump to.

It runs in windows that grow. After each, the moves are fitted to the later half of all draws so far.
"""

import math
from statistics import NormalDist
from typing import Any

import numpy as np

from amble.base.errors import AmbleError
from amble.base.progress import progress
from amble.kernels.arrays import Array
from amble.mcmc import mixture
from amble.mcmc.steppers import ByMoves
from amble.mcmc.target import Target, shown_point
from amble.mcmc.walkers import Walkers

_GROWTH = 1.25
_FIRST_WINDOW = 12
_FITTED_DRAWS = 3_000
_KEPT_DRAWS = 5_000
_JUMPING_DIMENSIONS = 50
_MIXED_DIMENSIONS = 20
_FARTHEST = 1e100


def default_warmup(size: int, chains: int) -> int:
    """Learning a covariance by a random walk takes steps in proportion to the square of the dimensions."""
    return min(1500 + 25 * size**2, 200_000) * 4 // min(chains, 4)


def tuned(target: Target, walkers: Walkers, steps: int, rng: np.random.Generator, *, spread: bool) -> ByMoves:
    """Moves the walkers through the warm-up. With `spread`, they all stand at one point and are first set apart."""
    is_scalar, size = np.ndim(walkers.states[0]) == 0, np.size(walkers.states[0])
    centre = np.array(walkers.states[0], dtype=np.float64).reshape(-1)

    def state_at(point: Array) -> Any:
        return point.item() if is_scalar else point

    scales = _scales(lambda point: target(state_at(point)), centre)
    for chain in range(len(walkers.states) if spread else 0):
        for shrink in 0.5 ** np.arange(-1, 40):
            if (height := target(state := state_at(centre + shrink * scales * rng.normal(size=size)))) > -math.inf:
                walkers.states[chain], walkers.heights[chain] = state, height
                break
    factor, stride, share, shape = np.diag(scales), 2.38 / math.sqrt(size), 0.0, mixture.single(size)
    history: list[tuple[int, Array, int]] = []
    done, aim = 0, 0.234 + 0.2 / size
    with progress("Warming up", steps) as advance:
        while done < steps:
            window = min(max(_FIRST_WINDOW + size, int(done * (_GROWTH - 1))), steps // 10 + 1, steps - done)
            moves = mixture.moves(stride * factor, centre, factor, shape, share, exploring=done < 0.6 * steps)
            draws, (walks, walked, jumps, jumped) = _window(walkers, ByMoves(target, moves, is_scalar), window, size)
            done += window
            advance(window)
            history = [*(each for each in history if 2 * each[0] > done), (done, draws, walked + jumped)]
            points = np.concatenate([draws for _, draws, _ in history])
            stride *= _stride_change((walked + aim) / (walks + 1), aim)
            centre, wider = _refitted(
                points, factor * min(stride * math.sqrt(size) / 2.38, 1), sum(each[2] for each in history)
            )
            # A change of the covariance must not undo what the acceptance has shown about the stride.
            growth = np.exp(np.log(np.diag(wider) / np.diag(factor)).mean())
            factor, stride = wider, stride / growth if growth < 1 or stride > 2.38 / math.sqrt(size) else stride
            if not np.abs(factor).max() * stride < _FARTHEST:
                raise AmbleError(
                    f"The chains ran off to {shown_point(walkers.states[0])}, so the density seems to have no finite "
                    "total. Check its sign, or bound it."
                )
            if size <= _JUMPING_DIMENSIONS and done > steps // 8:
                share = 0.5 if done < steps else _jump_share((jumped + 0.1) / (jumps + 1), size)
                if size <= _MIXED_DIMENSIONS and done > steps // 2 and len(points) > 50 * size:
                    white = np.linalg.solve(factor, (points[:: len(points) // _FITTED_DRAWS + 1] - centre).T).T
                    searches = len(shape.shares) == 1 or done == steps
                    shape = mixture.fitted(white, rng) if searches else shape.improved(white)
    return ByMoves(target, mixture.moves(stride * factor, centre, factor, shape, share, exploring=False), is_scalar)


def _window(walkers: Walkers, stepper: ByMoves, steps: int, size: int) -> tuple[Array, Array]:
    """Some of the draws of all chains, in time order, and the tally of the moves."""
    keep_every, parts, tally = steps * len(walkers.states) // max(_KEPT_DRAWS, 20 * size) + 1, [], np.zeros(4)
    for first in range(0, steps, _KEPT_DRAWS):
        stretches = walkers.round(stepper, min(_KEPT_DRAWS, steps - first))
        parts.append(np.stack([each.states[::keep_every] for each in stretches], axis=1).reshape(-1, size))
        tally += sum(each.tally for each in stretches)
    return np.concatenate(parts), tally


def _scales(log_density: Any, point: Array) -> Array:
    """For each coordinate, about how far it can move before the density bends by a factor of e."""
    height, scales = log_density(point), np.ones(len(point))

    def is_near(axis: int, step: float) -> bool:
        offset = np.zeros(len(point))
        offset[axis] = step
        up, down = log_density(point + offset) - height, log_density(point - offset) - height
        return bool(abs(up + down) < 2 if min(up, down) > -math.inf else abs(max(up, down)) < 1)

    for axis in range(len(point)):
        step = max(1e-3, 1e-9 * abs(point[axis]))
        factor = 2.0 if is_near(axis, step) else 0.5
        for _ in range(40 if factor > 1 else 100):
            if is_near(axis, step * factor) != (factor > 1):
                break
            step *= factor
        scales[axis] = step
    return scales


def _stride_change(acceptance: float, aim: float) -> float:
    """For a Gaussian target, the acceptance is twice the normal tail beyond half the stride."""
    tail = NormalDist().inv_cdf
    return min(max(tail(aim / 2) / tail(min(acceptance, 0.99) / 2), 0.3), 3) * (0.3 if acceptance < 0.02 else 1)


def _refitted(points: Array, factor: Array, accepted: float) -> tuple[Array, Array]:
    """The mean and the Cholesky factor of the draws, pulled towards the last factor while they are few."""
    size, centre = points.shape[1], points.mean(axis=0)
    white = np.linalg.solve(factor, (points - centre).T)
    trust = accepted / (accepted + 2 * size + size**2 / 2)
    return centre, factor @ np.linalg.cholesky(trust * (white @ white.T) / len(points) + (1 - trust) * np.eye(size))


def _jump_share(acceptance: float, size: int) -> float:
    """An accepted jump is worth about as much as three walks for each dimension."""
    worth = 3 * size * acceptance
    return 0.0 if worth < 0.1 else 0.25 if worth < 0.5 else 0.6 if acceptance < 0.25 else 0.9
