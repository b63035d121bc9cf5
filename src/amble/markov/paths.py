"""Many sequences of states, as one flat array of codes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import chain
from typing import Any, TypeVar, overload

import numpy as np

from amble.base.display import show
from amble.base.errors import AmbleError, listing
from amble.kernels.arrays import Array, offsets_of, spans
from amble.markov.space import Labels

T = TypeVar("T")

_DIRECT_CODES = 1 << 16  # whole numbers below this serve as their own codes


class Paths(Sequence[list[T]]):
    """`paths[i]` is a list of states. Path i is `codes[offsets[i]:offsets[i + 1]]`, and code c is `states[c]`.

    `weights` says how many times each path counts, where a file gave that; otherwise it is None.
    """

    def __init__(self, labels: Labels, codes: Array, offsets: Array, weights: Array | None = None) -> None:
        self.labels, self.codes, self.offsets, self.weights = labels, codes.view(), offsets, weights
        self.codes.flags.writeable = False

    @staticmethod
    def of(sequences: Iterable[Iterable[Any]]) -> "Paths[Any]":
        """From lists, tuples, arrays or Series. States come in first-seen order, or ascending if all are ints."""
        if isinstance(sequences, Paths):
            return sequences
        if isinstance(sequences, np.ndarray) and sequences.ndim == 2 and sequences.dtype.kind in "iu":
            return _of_integers(sequences.ravel(), np.arange(len(sequences) + 1) * sequences.shape[1])
        parts = _checked_sequences(sequences)
        offsets = offsets_of(np.array([len(part) for part in parts], dtype=np.int64))
        kinds = {part.dtype.kind if isinstance(part, np.ndarray) else "" for part in parts}
        if kinds in ({"i"}, {"u"}):
            return _of_integers(parts[0] if len(parts) == 1 else np.concatenate(parts), offsets)
        return _of_objects([part.tolist() if isinstance(part, np.ndarray) else part for part in parts], offsets)

    @staticmethod
    def joined(parts: "list[Paths[T]]") -> "Paths[T]":
        """Unweighted paths with the same states, one part after another."""
        codes, lengths = (
            np.concatenate([part.codes for part in parts]),
            np.concatenate([part.lengths for part in parts]),
        )
        return Paths(parts[0].labels, codes, offsets_of(lengths))

    @property
    def states(self) -> tuple[T, ...]:
        """The state of each code."""
        return tuple(self.labels)

    @property
    def lengths(self) -> Array:
        """The number of states in each path."""
        return np.diff(self.offsets)

    def take(self, numbers: Array) -> "Paths[T]":
        """The paths with these numbers, in that order."""
        firsts = self.offsets[numbers]
        lengths = self.offsets[numbers + 1] - firsts
        weights = None if self.weights is None else self.weights[numbers]
        return Paths(self.labels, self.codes[spans(firsts, lengths)], offsets_of(lengths), weights)

    @overload
    def __getitem__(self, number: int) -> list[T]: ...
    @overload
    def __getitem__(self, number: slice) -> "Paths[T]": ...
    def __getitem__(self, number: int | slice) -> Any:
        chosen = range(len(self))[number]
        if isinstance(chosen, range):
            return self.take(np.arange(chosen.start, chosen.stop, chosen.step))
        return self.labels.at(self.codes[self.offsets[chosen] : self.offsets[chosen + 1]])

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[list[T]]:
        return map(self.__getitem__, range(len(self)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Paths | list):
            return NotImplemented
        return len(self) == len(other) and all(ours == theirs for ours, theirs in zip(self, other))

    def __repr__(self) -> str:
        first = listing(self.labels.at(self.codes[: min(self.offsets[1], 9)]), 8) if self else "none"
        return f"<Paths: {len(self):,} paths, {len(self.codes):,} states in all; the first is {first}>"

    def to_pandas(self) -> Any:
        """A DataFrame with the columns path, step and state."""
        import pandas as pd

        path = np.repeat(np.arange(len(self)), self.lengths)
        step = np.arange(len(self.codes)) - self.offsets[path]
        return pd.DataFrame({"path": path, "step": step, "state": self.labels.at(self.codes)})


def _checked_sequences(sequences: Any) -> list[Any]:
    if hasattr(sequences, "columns"):
        raise AmbleError("A data frame needs its layout read first. Use fit(read_paths(frame)), or amble.cluster.fit.")
    if isinstance(sequences, str | bytes):
        raise AmbleError(
            f"Expected many sequences, but got a string. For letters, write fit([list({show(sequences)})])."
        )
    if isinstance(sequences, Mapping):
        raise AmbleError("Expected many sequences, but got a mapping. Pass its .values().")
    parts = []
    for number, sequence in enumerate(sequences):
        if not isinstance(sequence, list | tuple):
            if isinstance(sequence, str | bytes | Set | Mapping) or not isinstance(sequence, Iterable):
                letters = f", or for letters fit([list({show(sequence)})])" * isinstance(sequence, str)
                raise AmbleError(
                    f"Expected many sequences of states, but item {number} is {show(sequence)}. "
                    f"For one sequence, write fit([sequence]){letters}."
                )
            sequence = np.asarray(sequence) if hasattr(sequence, "__array__") else list(sequence)
            if isinstance(sequence, np.ndarray) and sequence.ndim != 1:
                raise AmbleError(
                    f"Sequence {number} has the shape {sequence.shape}. Give each sequence as a flat array."
                )
        parts.append(sequence)
    return parts


def _of_integers(values: Array, offsets: Array) -> Paths[Any]:
    if values.dtype == np.uint64 and values.max(initial=0) < 2**63:
        values = values.astype(np.int64)
    # Read as unsigned, a negative number is large, so one pass checks both ends of the range.
    largest = int(values.view(values.dtype.str.replace("i", "u")).max(initial=0))
    if largest <= min(max(_DIRECT_CODES, len(values)), np.iinfo(values.dtype).max):
        return Paths(Labels(range(largest + 1)), values, offsets)
    distinct, codes = np.unique(values, return_inverse=True)
    return Paths(Labels(distinct.tolist()), codes, offsets)


def _of_objects(parts: list[Any], offsets: Array) -> Paths[Any]:
    try:
        seen = list(dict.fromkeys(chain.from_iterable(parts)))
    except TypeError as error:
        raise TypeError(f"States must be hashable, such as strings, numbers or tuples: {error}.") from None
    seen = [state.item() if isinstance(state, np.generic) else state for state in seen]
    if any(map(is_missing, seen)):
        number, place = next((n, i) for n, part in enumerate(parts) for i, x in enumerate(part) if is_missing(x))
        raise AmbleError(
            f"Sequence {number} has a missing value at position {place}. Split the sequence there, or read the "
            "data with amble.read_paths, which does."
        )
    labels = Labels(sorted(seen) if all(type(state) is int for state in seen) else seen)
    codes = np.fromiter(map(labels.codes.__getitem__, chain.from_iterable(parts)), np.int32, offsets[-1])
    return Paths(labels, codes, offsets)


def is_missing(state: Any) -> bool:
    """Whether a value is NaN, NaT or pandas's NA, none of which equals itself."""
    same = state == state
    return same is not True and same is not np.True_
