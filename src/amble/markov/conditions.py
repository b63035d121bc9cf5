"""Conditions on a path, and the automaton that follows them along it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from amble.base.errors import LimitError
from amble.kernels.arrays import Array, run_sums
from amble.kernels.compiler import Kernel
from amble.kernels.ranks import ranks, row_keys

_MOST_STAGES = 256


@dataclass(frozen=True, eq=False)
class Conditions:
    """What a path must do. A pattern is a run of states: one mask over the symbols for each place in it."""

    symbols: int
    through: Sequence[Sequence[Array]] = ()  # patterns that must each occur somewhere
    end: Sequence[Array] = ()  # the pattern that the path must finish with
    least_steps: int = 0
    most_steps: int | None = None
    cut_off: bool = False  # whether a path is cut at most_steps, or must have ended by then
    costs: Array | None = None  # positive, by symbol
    budget: int = 0  # for the sum of the costs along the path
    past: Sequence[int] = ()  # symbols before the path, in which the patterns may begin

    @cached_property
    def automaton(self) -> "Automaton":
        return Automaton(self)

    def met_by(self, codes: Array, offsets: Array) -> Array:
        """For each path of symbols, whether it meets the conditions."""
        steps = np.diff(offsets) - 1
        met = steps >= self.least_steps
        if self.most_steps is not None:
            met &= steps <= self.most_steps
        if self.costs is not None:
            met &= run_sums(self.costs[codes], offsets) <= self.budget
        if self.through or self.end:
            automaton = self.automaton
            follow = _follow.sized(len(codes) / 3)
            met &= automaton.accepting[follow(automaton.moves, automaton.kinds[codes], offsets, automaton.first)]
        return np.asarray(met)


class Automaton:
    """A symbol of kind k moves stage q to `moves[q, k]`. Stages are sets of partly matched patterns."""

    def __init__(self, conditions: Conditions) -> None:
        patterns = [*conditions.through, conditions.end]
        masks = [mask for pattern in patterns for mask in pattern]
        self.kinds, examples = ranks(row_keys([np.zeros(conditions.symbols, dtype=bool), *masks], 2))
        # Shift-and: bit i is set where the first i + 1 places of a pattern match the latest symbols.
        fits = [[sum(int(mask[x]) << i for i, mask in enumerate(pattern)) for pattern in patterns] for x in examples]
        whole = [(1 << len(pattern)) >> 1 for pattern in patterns]
        stages, moves = [(0,) * len(patterns)], []
        for stage in stages:
            row = []
            for fit in fits:
                bits = [(matched << 1 | 1) & fitting for matched, fitting in zip(stage, fit)]
                kept = [full if (old | new) & full else new for old, new, full in zip(stage, bits[:-1], whole)]
                if (following := (*kept, bits[-1])) not in stages:
                    stages.append(following)
                row.append(stages.index(following))
            moves.append(row)
            if len(stages) > _MOST_STAGES:
                raise LimitError("There are too many things that a path must contain to follow at once. Ask for fewer.")
        self.moves = np.array(moves, dtype=np.int32)
        self.accepting = np.array([all(bits & full == full for bits, full in zip(stage, whole)) for stage in stages])
        self.first = 0
        for symbol in conditions.past:
            self.first = int(self.moves[self.first, self.kinds[symbol]])


@Kernel
def _follow(moves: Array, kinds: Array, offsets: Array, first: int) -> Array:
    stages = np.empty(len(offsets) - 1, np.int64)
    for path in range(len(stages)):
        stage = first
        for place in range(offsets[path], offsets[path + 1]):
            stage = moves[stage, kinds[place]]
        stages[path] = stage
    return stages
