"""A Markov process whose transition proposes a move, and sometimes stays put."""

from __future__ import annotations

import copy
import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from amble.base import limits
from amble.base.errors import AmbleError, LimitError, whole_number
from amble.base.progress import progress
from amble.base.randomness import Rng, generator
from amble.distributions.discrete import Discrete
from amble.distributions.protocol import Distribution, is_distribution
from amble.markov.process import Markov
from amble.markov.start import point_mass
from amble.mcmc.draws import Draws, check_draws
from amble.mcmc.steppers import ByMoves, ByProposal
from amble.mcmc.target import Target, adopted, log_chance, shown_point
from amble.mcmc.tuning import default_warmup, tuned
from amble.mcmc.walkers import Walkers

_BURN_IN = 1_000
_TRIES_TO_START = 200


class Metropolis(Markov[Any]):
    """Samples from an unnormalised `density` or `log_density`, over a number, a vector or any discrete state.

    `initial` is a point or a distribution. `proposal` maps a state to a distribution, and gets the Hastings
    correction whenever that can give its density. Without a proposal, `run` tunes one.
    """

    def __init__(
        self,
        *,
        initial: Any,
        log_density: Callable[[Any], Any] | None = None,
        density: Callable[[Any], Any] | None = None,
        proposal: Callable[[Any], Any] | None = None,
        symmetric: bool = False,
    ) -> None:
        if (function := log_density or density) is None or (log_density and density):
            raise AmbleError("Give exactly one of density and log_density.")
        if not callable(function) or not (proposal is None or callable(proposal)):
            raise TypeError(
                "The density and the proposal must be functions of a state, such as lambda x: Normal(x, 1)."
            )
        self._target = Target(function, is_log=density is None)
        self._stepper: ByMoves | ByProposal | None = (
            None if proposal is None else ByProposal(self._target, proposal, symmetric)
        )
        self._is_point = not is_distribution(initial := adopted(initial))
        if self._is_point:
            initial = _as_numbers(initial) if proposal is None or isinstance(initial, list) else initial
            self._target.at_start(initial)
            if isinstance(self._stepper, ByProposal):
                self._stepper.forward(self._stepper.offer(initial), initial)
        super().__init__(point_mass(initial) if self._is_point else initial, self._step_from)

    def log_density(self, state: Any) -> float:
        """The logarithm of the target, as it was given."""
        return self._target(state)

    def run(self, draws: int, chains: int = 4, rng: Rng = None, *, warmup: int | None = None) -> Draws:
        """So many draws from each chain, after a warm-up that is not kept. Ctrl-C returns the draws so far."""
        source, stepper, sampler = generator(rng), self._stepper, self
        check_draws(whole_number(draws, "draws", least=1) * whole_number(chains, "chains", least=1))
        streams = [np.random.default_rng(seed) for seed in source.integers(2**63, size=(chains, 2))]
        assert self.initial is not None
        states, heights = map(list, zip(*(self._first(self.initial, stream) for stream in streams)))
        walkers, warmup = Walkers(states, heights, streams), None if warmup is None else whole_number(warmup, "warmup")
        if stepper is None:
            if (size := np.size(states[0])) > limits.TUNED_DIMENSIONS:
                raise LimitError(
                    f"Tuning takes up to {limits.TUNED_DIMENSIONS:,} dimensions, not {size:,}. Give a proposal."
                )
            check_draws(draws * chains * size)
            steps = default_warmup(size, chains) if warmup is None else warmup
            sampler = copy.copy(self)
            sampler._stepper = stepper = tuned(self._target, walkers, steps, source, spread=self._is_point)
            sampler._rule = sampler._step_from
        else:
            with progress("Warming up", steps := _BURN_IN if warmup is None else warmup) as advance:
                for stretches in walkers.rounds(stepper, steps):
                    advance(len(stretches[0].states))
        return Draws(sampler, stepper, walkers).extend(draws)

    def __repr__(self) -> str:
        kind = {ByProposal: "with a given proposal", ByMoves: "tuned"}.get(type(self._stepper), "to be tuned by run")
        return f"<Metropolis, {kind}>"

    def _ready(self) -> ByMoves | ByProposal:
        if self._stepper is None:
            raise AmbleError("Without a proposal there is no transition until warm-up. Use run(n), and its .sampler.")
        return self._stepper

    def _first(self, initial: Distribution[Any], rng: np.random.Generator) -> tuple[Any, float]:
        """A first state and its log density. An impossible one is drawn again."""
        for _ in range(_TRIES_TO_START):
            state = initial.sample(rng=rng)
            state = state if isinstance(self._stepper, ByProposal) else _as_numbers(state)
            if (height := self._target(state)) > -math.inf:
                return state, height
        return state, self._target.at_start(state)

    def _step_from(self, state: Any) -> Distribution[Any]:
        stepper, height = self._ready(), self._target.at_start(state)
        return stepper.exactly(state) or _Step(stepper, state, height)

    def _opening(self, start: Any, history: Any) -> tuple[Distribution[Any], tuple[Any, ...]]:
        self._ready()
        return super()._opening(start, history)

    def _walk(
        self, following: Distribution[Any], recent: tuple[Any, ...], rng: np.random.Generator, to_ending: bool = False
    ) -> Iterator[Any]:
        (state, height), stepper = self._first(following, rng), self._ready()
        while True:
            yield state.copy() if isinstance(state, np.ndarray) else state
            _, state, height, _ = stepper.stretch(state, height, 1, rng)


@dataclass(frozen=True)
class _Step:
    """The next state: a proposal is drawn, and a weighted coin picks it or the current state."""

    stepper: ByMoves | ByProposal
    state: Any
    height: float

    def sample(self, rng: Rng = None) -> Any:
        return self.stepper.stretch(self.state, self.height, 1, generator(rng)).last

    def __repr__(self) -> str:
        return "a Metropolis step with a continuous proposal"


def _as_numbers(state: Any) -> Any:
    try:
        numbers = np.array(state, dtype=np.float64)
    except (TypeError, ValueError):
        numbers = np.empty(0)
    if isinstance(state, str) or numbers.ndim > 1 or not numbers.size or not np.isfinite(numbers).all():
        raise AmbleError(
            f"The start {shown_point(state)} is not a finite number or flat vector. Other states need a proposal."
        )
    return numbers if numbers.ndim else float(numbers)


def posterior(
    prior: Any, likelihood: Callable[[Any], Any], observed: Any, draws: int = 10_000, chains: int = 4, rng: Rng = None
) -> Draws:
    """Draws of x from a continuous prior, given that `likelihood(x)` gave `observed`, or each item of a list."""
    prior = adopted(prior)
    if isinstance(prior, Discrete):
        raise AmbleError("A Discrete prior has an exact answer: use prior.posterior(likelihood, observed).")

    def chance(distribution: Any, value: Any, what: str) -> float:
        if isinstance(distribution, Discrete) and isinstance(value, list | np.ndarray):
            return sum(times * chance(distribution, item, what) for item, times in Counter(value).items())
        if (result := log_chance(adopted(distribution), value)) is None:
            raise AmbleError(f"The {what} must be a distribution with a log_density, not {shown_point(distribution)}.")
        return result

    def log_density(x: Any) -> float:
        before = chance(prior, x, "prior")
        return before + chance(likelihood(x), observed, "likelihood") if before > -math.inf else before

    return Metropolis(log_density=log_density, initial=prior).run(draws, chains, rng)
