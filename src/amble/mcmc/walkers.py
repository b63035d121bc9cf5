"""Several chains that advance together, each on its own stream of random numbers."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from amble.kernels.threads import run_sized
from amble.mcmc.steppers import ByMoves, ByProposal, Stretch

_ROUND_SECONDS = 0.05
_LONGEST_ROUND = 1 << 17


@dataclass
class Walkers:
    states: list[Any]
    heights: list[float]
    streams: list[np.random.Generator]

    def round(self, stepper: ByMoves | ByProposal, steps: int) -> list[Stretch]:
        """Moves every chain on, or none if one fails."""
        chains = zip(self.states, self.heights, self.streams)
        jobs = [partial(stepper.stretch, state, height, steps, rng) for state, height, rng in chains]
        stretches = run_sized(jobs, "Sampling", 30 * steps * len(jobs) * stepper.uses_threads)
        self.states, self.heights = [each.last for each in stretches], [each.height for each in stretches]
        return stretches

    def rounds(self, stepper: ByMoves | ByProposal, steps: int) -> Iterator[list[Stretch]]:
        """Rounds short enough that little is lost to an error or Ctrl-C. Their sizes do not affect the draws."""
        size, done = 16 if stepper.uses_threads else 1, 0
        while done < steps:
            began, size = time.perf_counter(), min(size, steps - done)
            yield self.round(stepper, size)
            done += size
            if time.perf_counter() - began < _ROUND_SECONDS:
                size = min(4 * size if stepper.uses_threads else size + 1 + done // 8, _LONGEST_ROUND)
