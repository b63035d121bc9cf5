"""Collects paths of arbitrary states, as a rule produces them."""

from array import array
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from amble.kernels.walk import check_size
from amble.markov.paths import Paths
from amble.markov.space import Labels

_BATCH = 10_000


class Recorder:
    def __init__(self) -> None:
        self._states: list[Any] = []
        self._known: dict[Any, int] = {}
        self._codes, self._offsets = array("i"), [0]

    def add(self, path: Iterator[Any], advance: Callable[[float], None]) -> int:
        """Records one path, and returns its length."""
        states, known, codes = self._states, self._known, self._codes
        while batch := list(islice(path, _BATCH)):
            for state in batch:
                try:
                    code = known.setdefault(state, len(states))
                except TypeError:  # a vector has no hash, so each gets a code of its own
                    code = len(states)
                if code == len(states):
                    states.append(state)
                codes.append(code)
            check_size(len(codes))
            advance(len(batch))
        self._offsets.append(len(codes))
        return self._offsets[-1] - self._offsets[-2]

    def paths(self) -> Paths[Any]:
        return Paths(Labels(self._states, self._known), np.array(self._codes, np.int32), np.array(self._offsets))
