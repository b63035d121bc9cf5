"""What a user asks of a sentence, as conditions on a path through the chain."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from amble.base.display import show
from amble.base.errors import AmbleError, UnknownStateError, whole_number
from amble.kernels.arrays import Array, mask_of, run_sums
from amble.markov.chain import Chain
from amble.markov.conditioned import Conditioned
from amble.markov.conditions import Conditions
from amble.markov.paths import Paths
from amble.markov.start import Start
from amble.text.tokens import Unit

_LENGTHS = ("min_words", "max_words", "min_chars", "max_chars")


def pieces_of(text: str, unit: Unit, name: str) -> list[str]:
    if not isinstance(text, str):
        raise TypeError(f"{name} must be a string, not {show(text)}.")
    return text.split() if unit == "word" else list(text)


@dataclass(frozen=True)
class Request:
    start: str | None = None
    end: str | None = None
    contains: str | Sequence[str] | None = None
    min_words: int | None = None
    max_words: int | None = None
    min_chars: int | None = None
    max_chars: int | None = None


class Search:
    """Draws sentences that meet a request. `sizes` holds the characters that each symbol adds to a sentence."""

    def __init__(self, chain: Chain[Any], unit: Unit, sizes: Array, request: Request, rng: np.random.Generator) -> None:
        self._chain, self._unit, self._sizes, self._symbols = chain, unit, sizes, chain.space.symbols
        self._asked: dict[str, Callable[[Conditions], Conditions]] = {}
        self.sifted: dict[str, int] = {}  # the limits on length that the chain is not conditioned on
        opening = self._codes(request.start or "", "start")
        self._past, start = np.array(opening[:-1], dtype=np.int32), self._after(opening, request.start)
        self._noun = f"sentence with start={show(request.start)}" if opening else "sentence"
        if ending := self._pattern(request.end or "", "end"):
            closed = [*ending, mask_of(0, len(sizes))]
            self._asked[f"end={show(request.end)}"] = lambda conditions: replace(conditions, end=closed)
        for phrase in [request.contains] if isinstance(request.contains, str) else request.contains or ():
            self._contain(phrase)
        limits = {name: whole_number(value, name) for name in _LENGTHS if (value := getattr(request, name)) is not None}
        for name, value in limits.items():
            if value > limits.get(most := name.replace("min", "max"), value):
                raise AmbleError(f"No sentence can meet {name}={value} and {most}={limits[most]} at once.")
            self._limit(name, value)
        self._paths = Conditioned(chain, start, Conditions(len(sizes), past=opening[:-1]), self._asked, rng, self._noun)

    def draw(self, count: int) -> tuple[Paths[Any], Array]:
        """So many sentences, and the mask of those that also meet the sifted limits."""
        paths = self._paths.draw(count)
        if len(self._past):
            codes = np.insert(paths.codes, np.repeat(paths.offsets[:-1], len(self._past)), np.tile(self._past, count))
            paths = Paths(paths.labels, codes, paths.offsets + len(self._past) * np.arange(count + 1))
        kept = np.ones(count, dtype=bool)
        for name, value in self.sifted.items():
            if self._unit == "word":
                length = run_sums(self._sizes[paths.codes], paths.offsets) - 2
            else:
                length = run_sums((paths.codes == self._symbols.find(" ")).astype(np.int64), paths.offsets) + 1
            kept &= length >= value if name.startswith("min") else length <= value
        return paths, kept

    def _codes(self, phrase: str, name: str) -> list[int]:
        try:
            return [self._symbols.code(piece) for piece in pieces_of(phrase, self._unit, name)]
        except UnknownStateError as error:
            reason = str(error).replace("Unknown state", "The text never has", 1).split(" The states are ")[0]
            raise AmbleError(f"No sentence can meet {name}={show(phrase)}. {reason}") from None

    def _pattern(self, phrase: str, name: str) -> list[Array]:
        return [mask_of(code, len(self._symbols)) for code in self._codes(phrase, name)]

    def _after(self, opening: list[int], phrase: str | None) -> Start:
        """Where a sentence is once it has opened with these symbols."""
        table, last, start = self._chain.table, self._chain.space.last, self._chain.opening
        assert start is not None
        following = start.nodes
        for place, code in enumerate(opening):
            if not len(nodes := following[last[following] == code]):
                piece = show(self._symbols.values[code])
                reason = f"{piece} never follows what stands before it" if place else f"none opens with {piece}"
                raise AmbleError(f"No sentence can meet start={show(phrase)}: {reason}. Try contains= instead.")
            start, following = Start.at(nodes[0]), table.targets[table.offsets[nodes[0]] : table.offsets[nodes[0] + 1]]
        return start

    def _contain(self, phrase: str) -> None:
        if pattern := self._pattern(phrase, "contains"):
            self._asked[f"contains={show(phrase)}"] = lambda given: replace(given, through=[*given.through, pattern])

    def _limit(self, name: str, value: int) -> None:
        steps, change = value - len(self._past), dict[str, Any]()
        if name[4:-1] == self._unit:  # a step for each word, or for each character
            change = {"least_steps": max(steps, 0)} if name.startswith("min") else {"most_steps": max(steps, 0)}
        elif name == "max_chars":  # each word costs its space too, and END costs 1
            change = {"costs": self._sizes, "budget": value + 2 - int(self._sizes[self._past].sum())}
        if change:
            self._asked[f"{name}={value}"] = lambda conditions: replace(conditions, **change)
        else:
            self.sifted[name] = value
