"""Exact dice. icepool remembers its answers, so each of its calls starts with empty caches."""

import dyce
import icepool
from harness import race

from amble import Discrete


def die(sides):
    return Discrete.uniform(range(1, sides + 1))


def fresh(sides):
    return icepool.Die(range(1, sides + 1))


def same(ours, theirs):
    return ours == Discrete(theirs.items())


def pool():
    icepool.Pool.clear_cache()
    vars(icepool.evaluator.sum_evaluator).pop("_cache", None)
    return fresh(20).highest(50, 10)


for count, sides, target in ((100, 6, 30), (50, 100, 100)):
    peers = {"dyce": lambda count=count, sides=sides: count @ dyce.H(sides)}
    peers["icepool"] = lambda count=count, sides=sides: count @ fresh(sides)
    race(f"Sum of {count} d{sides}", target, lambda count=count, sides=sides: die(sides).sum_of(count), peers, same)
race("Best 10 of 50 d20", 10, lambda: die(20).sum_of(50, highest=10), {"icepool": pool}, same)
race("`bind` over 300 dice", 4, lambda: die(300).bind(die), {"icepool": lambda: fresh(300).map(fresh)}, same)
