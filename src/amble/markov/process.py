"""A Markov process from a rule: an initial distribution, and a function to the next distribution."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from amble.base import limits
from amble.base.display import show
from amble.base.errors import AmbleError, LimitError, whole_number
from amble.base.progress import progress
from amble.base.randomness import Rng, generator
from amble.base.rationals import logarithm
from amble.distributions.discrete import Discrete
from amble.distributions.protocol import Distribution, is_distribution
from amble.markov.exploration import NotFinite, explore
from amble.markov.paths import Paths
from amble.markov.recorder import Recorder
from amble.markov.space import as_sequence, checked_order
from amble.markov.start import UNSET, missing_start, point_mass, refuse_both
from amble.markov.statemap import StateMap

if TYPE_CHECKING:
    from amble.markov.chain import Chain

T = TypeVar("T")

_STATES_TO_PROVE_ENDING = 50_000


class Markov(Generic[T]):
    """A distribution over paths. States may be infinite in number, or continuous.

    `transition` maps the current state to the distribution of the next, and an empty Discrete ends the path.
    With `order=n` it sees a tuple of the last n states, which is shorter only at the start of a path.

    Questions start from `initial`, from `start=` (a state or a distribution), or from the last state of
    `history=`, with the earlier ones remembered.
    """

    def __init__(
        self, initial: Distribution[T] | None, transition: Callable[[Any], Distribution[T]], order: int = 1
    ) -> None:
        if initial is not None and not is_distribution(initial):
            raise TypeError(f"initial must be a distribution, such as Discrete.certain({show(initial)}).")
        if not callable(transition):
            raise TypeError(f"transition must be a function from a state to a distribution, not {show(transition)}.")
        self._initial, self._rule, self._order = initial, transition, checked_order(order)

    @property
    def initial(self) -> Distribution[T] | None:
        """The distribution of the first state, if there is one."""
        return self._initial

    @property
    def order(self) -> int:
        """How many states the process remembers."""
        return self._order

    def transition(self, state: Any) -> Distribution[T]:
        """The distribution of the state after this one or, at order n, after this history."""
        following = self._rule(state)
        return following if isinstance(following, Discrete) else self._checked(state, following)

    def _checked(self, state: Any, following: Distribution[T]) -> Distribution[T]:
        if not is_distribution(following):
            remedy = (
                "Discrete.empty() to end the path" if following is None else "a Discrete, such as Discrete.certain(x)"
            )
            raise AmbleError(
                f"The transition from {show(state)} returned {show(following)}, not a distribution. Return {remedy}."
            )
        return following

    def sample(self, rng: Rng = None, *, start: Any = UNSET, history: Iterable[T] | None = None) -> Iterator[T]:
        """One path, as a lazy iterator of states, the first included."""
        return self._walk(*self._opening(start, history), generator(rng))

    def simulate(
        self,
        steps: int | None,
        paths: int = 1,
        rng: Rng = None,
        *,
        start: Any = UNSET,
        history: Iterable[T] | None = None,
    ) -> Paths[T]:
        """Paths of `steps` steps, fewer where they end. With `steps=None`, each runs to its ending."""
        opening, count, source = self._opening(start, history), whole_number(paths, "paths"), generator(rng)
        if steps is None:
            finite = None
            with suppress(NotFinite):
                finite = explore(self, *opening, _STATES_TO_PROVE_ENDING)
            if finite is not None:
                return finite.simulate(None, count, source)
        most = limits.RULE_STEPS if steps is None else whole_number(steps, "steps")
        recorder = Recorder()
        with progress("Simulating") as advance:
            for _ in range(count):
                states = islice(self._walk(*opening, source, to_ending=steps is None), most + 1)
                if recorder.add(states, advance) > most and steps is None:
                    raise LimitError(f"A path had not ended after {most:,} steps, and might never. Give steps.")
        return recorder.paths()

    def probability(self, path: Iterable[T], *, start: Any = UNSET, history: Iterable[T] | None = None) -> Fraction:
        """The chance that a path begins with these states."""
        factors = self._factors(path, start, history, exact=True)
        return math.prod((chance**times for chance, times in factors), start=Fraction(1))

    def log_probability(self, path: Iterable[T], *, start: Any = UNSET, history: Iterable[T] | None = None) -> float:
        """The natural logarithm of `probability`; -inf for an impossible path."""
        factors = self._factors(path, start, history, exact=False)
        return math.fsum(times * logarithm(chance) for chance, times in factors)

    def after(
        self, steps: int, *, start: Any = UNSET, history: Iterable[T] | None = None, exact: bool = False
    ) -> StateMap[T]:
        """Where the process is after so many steps. An ended path stays where it ended."""
        near = self.within(steps, start=start, history=history)
        chances = near.after(steps, exact=exact).to_numpy()
        return StateMap(near.space.symbols.subset(chances != 0), chances[chances != 0])

    def explore(
        self,
        max_states: int = limits.EXPLORED_STATES,
        *,
        start: Any = UNSET,
        history: Iterable[T] | None = None,
    ) -> Chain[T]:
        """The Chain of all reachable states."""
        return explore(self, *self._opening(start, history), whole_number(max_states, "max_states", least=1))

    def within(self, steps: int, *, start: Any = UNSET, history: Iterable[T] | None = None) -> Chain[T]:
        """The Chain of the states within so many steps, which agrees with the process up to that time."""
        return explore(self, *self._opening(start, history), limits.EXPLORED_STATES, whole_number(steps, "steps"))

    def __repr__(self) -> str:
        return f"<Markov of order {self.order}, by the rule {getattr(self._rule, '__name__', show(self._rule))}>"

    def _opening(self, start: Any, history: Iterable[T] | None) -> tuple[Distribution[T], tuple[T, ...]]:
        """The distribution of the first state, and the states remembered from before it."""
        if history is not None:
            refuse_both(start)
            if not (recent := as_sequence(history, "history")[-self.order :]):
                raise AmbleError("history must hold at least one state.")
            return point_mass(recent[-1]), tuple(recent[:-1])
        if start is not UNSET and start is not None:
            return start if is_distribution(start) else point_mass(start), ()
        if self.initial is None:
            raise missing_start()
        return self.initial, ()

    def _walk(
        self,
        following: Distribution[T],
        recent: tuple[T, ...],
        rng: np.random.Generator,
        to_ending: bool = False,
    ) -> Iterator[T]:
        order, transition = self.order, self.transition
        state = following.sample(rng=rng)
        while True:
            yield state
            if order > 1:
                recent = (*recent, state)[-order:]
            following = transition(state if order == 1 else recent)
            if isinstance(following, Discrete) and len(following) < 2:
                stuck = to_ending and state in following and (order == 1 or recent == (state,) * order)
                if stuck or not following:
                    return
            state = following.sample(rng=rng)

    def _factors(
        self, path: Iterable[T], start: Any, history: Iterable[T] | None, exact: bool
    ) -> list[tuple[Fraction, int]]:
        """The chance of each distinct step of a path, and how often it is taken."""
        (first, earlier), states = self._opening(start, history), as_sequence(path, "a path")
        if not states:
            return []
        factors = [(_finite(first, "The first state").probability(states[0]), 1)]
        whole = (*earlier, *states)
        recents = (whole[max(0, i - self.order) : i] for i in range(len(earlier) + 1, len(whole)))
        for (seen, state), times in Counter(zip(states if self.order == 1 else recents, states[1:])).items():
            if not factors[-1][0]:  # the rule need not make sense for states that cannot be reached
                break
            following = _finite(self.transition(seen), "The state after", seen)
            factors.append((following.probability(state), times))
        return factors


def _finite(distribution: Distribution[T], what: str, *state: Any) -> Discrete[T]:
    if not isinstance(distribution, Discrete):
        place = " ".join([what, *map(show, state)])
        raise AmbleError(f"{place} is drawn from {show(distribution)}. Only a Discrete gives exact probabilities.")
    return distribution
