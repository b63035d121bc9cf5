"""Choosing an order by likelihood."""

import math
from typing import NamedTuple

import numpy as np

from amble.base.errors import whole_number
from amble.stats.tables import Sequences, group_totals, grouping, runs


class OrderScore(NamedTuple):
    order: int
    log_likelihood: float
    parameters: int
    aic: float
    bic: float
    observations: float


def compare_orders(sequences: Sequences, max_order: int = 2) -> list[OrderScore]:
    """Scores for the orders from 0, where states are independent, up. A lower AIC or BIC is better.

    All are scored on the same observations: those with `max_order` states before them. Each history that occurs
    has one parameter fewer than there are states.
    """
    _, codes, counts = runs(sequences, whole_number(max_order, "max_order", least=1) + 1)
    observations, states, scores = float(counts.sum()), len(np.unique(codes[:, -1])), []
    for order in range(max_order + 1):
        recent = codes[:, max_order - order :]
        fit = float(counts @ np.log(group_totals(recent, counts) / group_totals(recent[:, :-1], counts)))
        free = (int(grouping(recent[:, :-1]).max()) + 1) * (states - 1)
        scores.append(
            OrderScore(order, fit, free, 2 * free - 2 * fit, free * math.log(observations) - 2 * fit, observations)
        )
    return scores
