"""Fits the mixture that the tuned sampler jumps to, by expectation-maximisation on warm-up draws."""

import math
from typing import NamedTuple

import numpy as np

from amble.kernels.arrays import Array
from amble.kernels.metropolis import Moves

_ITERATIONS = 12
_MOST_COMPONENTS = 8
_WORTHWHILE_GAIN = 0.04  # in log density for each held-out draw
_REACH = 30  # in standard deviations of the draws


class Mixture(NamedTuple):
    shares: Array
    centres: Array
    covariances: Array

    def log_parts(self, points: Array) -> Array:
        """For each component and point, the log of its share times its Gaussian density, less a constant."""
        factors = np.linalg.cholesky(self.covariances)
        white = np.linalg.inv(factors) @ (points.T - self.centres[:, :, None])
        sizes = np.log(np.diagonal(factors, axis1=1, axis2=2)).sum(axis=1)
        return np.asarray((np.log(self.shares) - sizes)[:, None] - 0.5 * np.einsum("kdn,kdn->kn", white, white))

    def score(self, points: Array) -> float:
        # A few far points would dominate under Gaussian tails, which the proposal does not have.
        logs = np.logaddexp.reduce(self.log_parts(points), axis=0)
        return float(np.maximum(logs, np.quantile(logs, 0.01)).mean())

    def improved(self, points: Array) -> "Mixture":
        mixture, size = self, points.shape[1]
        for _ in range(_ITERATIONS):
            logs = mixture.log_parts(points)
            belonging = np.exp(logs - logs.max(axis=0))
            belonging /= belonging.sum(axis=0)
            belonging = belonging[belonging.sum(axis=1) > min(4 * size, len(points) / (2 * len(belonging)))]
            counts = belonging.sum(axis=1)
            centres = belonging @ points / counts[:, None]
            apart = points.T - centres[:, :, None]
            scatter = (apart * belonging[:, None]) @ apart.transpose(0, 2, 1)
            # Repeated draws must not shrink a component to a point, so each borrows from the usual spread.
            usual, borrowed = scatter.sum(axis=0) / counts.sum() + 1e-6 * np.eye(size), 2 * size + 4
            mixture = Mixture(
                counts / counts.sum(), centres, (scatter + borrowed * usual) / (counts + borrowed)[:, None, None]
            )
        return mixture

    def split(self, rng: np.random.Generator) -> "Mixture":
        offsets = (np.linalg.cholesky(self.covariances) @ rng.normal(size=(*self.centres.shape, 1)))[:, :, 0]
        offsets *= 0.7 / math.sqrt(self.centres.shape[1])
        centres = np.concatenate([self.centres + offsets, self.centres - offsets])
        return Mixture(np.tile(self.shares / 2, 2), centres, np.tile(0.7 * self.covariances, (2, 1, 1)))


def single(size: int) -> Mixture:
    return Mixture(np.ones(1), np.zeros((1, size)), np.eye(size)[None])


def fitted(white: Array, rng: np.random.Generator) -> Mixture:
    """For whitened draws in time order: as many components as help to predict the last third."""
    early, late = np.split(white, [2 * len(white) // 3])
    best = trial = single(white.shape[1]).improved(early)
    for _ in range(_MOST_COMPONENTS.bit_length() - 1):
        trial = trial.split(rng)
        if len(trial.shares) == 2:  # two modes lie apart along some direction, which a random split may miss
            trial = max((trial.improved(early), _halved(early)), key=lambda each: each.score(early))
        if (trial := trial.improved(early)).score(late) > best.score(late) + _WORTHWHILE_GAIN:
            best = trial
    return best.improved(white) if len(best.shares) > 1 else single(white.shape[1])


def _halved(points: Array) -> Mixture:
    """Two components, along the direction in which the points have the flattest top."""
    size = points.shape[1]
    direction = np.linalg.eigh((points.T * (points**2).sum(axis=1)) @ points)[1][:, 0]
    covariance = np.eye(size) - 0.9 * np.outer(direction, direction)
    return Mixture(np.full(2, 0.5), np.array([direction, -direction]), np.array([covariance] * 2)).improved(points)


def moves(walk: Array, centre: Array, factor: Array, mixture: Mixture, jump_share: float, *, exploring: bool) -> Moves:
    """The moves for a mixture in the whitened space of `centre` and `factor`, with the wide component added."""
    size = len(centre)
    width, wide_share = (1 + 3 / size, 0.3) if exploring else (1 + 0.5 / size, 0.08)
    shares = np.append(wide_share, (1 - wide_share) * mixture.shares)
    white = np.concatenate([width * np.eye(size)[None], np.linalg.cholesky(mixture.covariances)])
    # With lighter tails, chains seldom reach the far ends of a curved target, and then stick there.
    freedoms = np.array([2 + size % 2, *[max(size, 2 + size % 2)] * len(mixture.shares)], dtype=np.float64)
    powers = (freedoms.astype(np.int64) + size) // 2
    logs = np.log(shares) - np.log(np.diagonal(white, axis1=1, axis2=2)).sum(axis=1) - size / 2 * np.log(freedoms)
    logs += [math.lgamma(power) - math.lgamma(freedom / 2) for power, freedom in zip(powers, freedoms)]
    factors = factor @ white
    return Moves(
        np.ascontiguousarray(walk),
        np.cumsum(shares) * jump_share,
        np.vstack([centre, centre + mixture.centres @ factor.T]),
        factors,
        np.ascontiguousarray(np.tril(np.linalg.inv(factors))),
        freedoms,
        powers,
        np.exp(logs - logs.max()),
        (_REACH / width) ** 2 + 4.0 * size,
    )
