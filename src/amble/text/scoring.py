"""Reweighting a chain by a temperature, and scoring new text."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from amble.base.display import show
from amble.base.errors import AmbleError
from amble.kernels.arrays import Array, with_gaps
from amble.kernels.ranks import ranks, row_keys
from amble.kernels.table import Table
from amble.learn.assembly import grams_of
from amble.markov.chain import Chain
from amble.markov.paths import Paths
from amble.markov.start import Start

_OPENING_UNITS = 2.0**40


def tempered(chain: Chain[Any], temperature: float) -> Chain[Any]:
    """Each probability to the power 1 / temperature, with every row rescaled."""
    if not 0 < temperature < math.inf:
        raise AmbleError(f"temperature must be above 0, not {show(temperature)}.")

    def powered(table: Table) -> Array:
        filled = table.degrees > 0
        largest = np.repeat(np.maximum.reduceat(table.chances, table.offsets[:-1][filled]), table.degrees[filled])
        return np.asarray(np.maximum((table.chances / largest) ** (1 / temperature), 1e-200))

    assert chain.opening is not None
    opening = np.ceil(powered(Table.of_one_row(chain.opening.weights)) * _OPENING_UNITS).astype(np.int64)
    return Chain(chain.space, replace(chain.table, weights=powered(chain.table)), Start(chain.opening.nodes, opening))


def perplexity(chain: Chain[Any], sentences: Paths[Any]) -> float:
    """By Witten-Bell interpolation: a history with n observations of t kinds leaves t / (n + t) to a shorter one.

    Below the empty history lies an even share for each known symbol, and one more that all unknown ones share.
    """
    assert chain.counts is not None
    order, symbols = chain.order, chain.space.symbols
    grams, counts, scale = grams_of(chain.counts)
    known, counts = grams[grams[:, -1] != 0], np.asarray(counts[grams[:, -1] != 0] / scale, dtype=np.float64)
    digits = np.array([symbols.codes.get(label, len(symbols)) + 1 for label in sentences.labels], dtype=np.int32)
    padded = with_gaps(digits[sentences.codes], sentences.offsets[:-1], order)
    windows = np.lib.stride_tricks.sliding_window_view(padded, order + 1)
    both, split, base = np.concatenate([known, windows[windows[:, -1] != 0]]), len(known), len(symbols) + 2
    chances, history = np.full(len(both) - split, 1 / (len(symbols) + 1)), np.zeros(len(both), dtype=np.int32)
    for length in range(order + 1):
        if length:
            history = ranks(row_keys([history, both[:, -1 - length]], max(base, len(both))))[0]
        gram, examples = ranks(row_keys([history, both[:, -1]], max(base, len(both))))
        by_gram = np.bincount(gram[:split], counts, len(examples))
        total, kinds = (np.bincount(history[examples], values)[history[split:]] for values in (by_gram, by_gram > 0))
        seen = total > 0
        chances[seen] = (by_gram[gram[split:]] + kinds * chances)[seen] / (total + kinds)[seen]
    return math.exp(-np.log(chances).mean())
