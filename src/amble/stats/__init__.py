"""How far a fitted chain can be trusted: intervals, the choice of order, and tests."""

from amble.stats.attribution import Attribution, Credit, attribution
from amble.stats.hypotheses import ChiSquare, fit_test, homogeneity_test, order_test, periods
from amble.stats.intervals import Estimate, Interval, bootstrap, transitions
from amble.stats.likelihood import OrderScore, compare_orders

__all__ = [
    "Attribution",
    "ChiSquare",
    "Credit",
    "Estimate",
    "Interval",
    "OrderScore",
    "attribution",
    "bootstrap",
    "compare_orders",
    "fit_test",
    "homogeneity_test",
    "order_test",
    "periods",
    "transitions",
]
