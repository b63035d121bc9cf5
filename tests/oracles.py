"""Slow, obvious answers in Fractions, and the checks that compare amble with them."""

import math
from collections import Counter
from fractions import Fraction

from hypothesis import strategies as st
from scipy.stats import chisquare


def assert_follows(observed, expected):
    """The draws pass a chi-square test against the right chances, and fail it against slightly wrong ones."""
    counts = observed if isinstance(observed, Counter) else Counter(observed)
    assert set(counts) <= {outcome for outcome, chance in expected.items() if chance}
    total = sum(counts.values())
    common = sorted((x for x in expected if expected[x] * total >= 5), key=expected.get, reverse=True)
    seen, chances = [counts[x] for x in common], [float(expected[x]) for x in common]
    if 1 - sum(chances) > 1e-9:
        seen, chances = [*seen, total - sum(seen)], [*chances, 1 - sum(chances)]
    if len(chances) == 1:
        return
    assert chisquare(seen, [total * chance for chance in chances]).pvalue > 1e-4
    # Slightly wrong: every other outcome is likelier, by a few percent for the sample sizes used here.
    tilt = 1 + (16 + 3 * len(chances) ** 0.5) / math.sqrt(total * 4 * sum(chances[::2]) * sum(chances[1::2]))
    wrong = [chance * (tilt if i % 2 else 1) for i, chance in enumerate(chances)]
    assert tilt < 1.25, "too few draws to notice a slightly wrong distribution"
    assert chisquare(seen, [total * chance / sum(wrong) for chance in wrong]).pvalue < 1e-4


def assert_eight_digits(floats, exact):
    assert list(floats) == list(exact)
    for state, value in exact.items():
        if hasattr(value, "items"):
            assert_eight_digits(floats[state], value)
        elif value in (0, math.inf):
            assert floats[state] == value, state
        elif value > 1e-290:
            assert abs(Fraction(floats[state]) / value - 1) < 5e-9, state


@st.composite
def weight_matrices(draw, most=7, span=30):
    """Sparse or dense, reducible or periodic, with weights that span `span` orders of magnitude."""
    size, period = draw(st.integers(1, most)), draw(st.sampled_from([1, 1, 1, 2, 3]))
    weight = st.builds(lambda digit, power: digit * 10**power, st.integers(1, 9), st.integers(0, span))
    cell = st.one_of(*[st.just(0)] * draw(st.integers(0, 1)), weight)
    sparse = draw(st.booleans())
    return [
        [draw(cell) * ((j - i - 1) % period == 0) * (not sparse or draw(st.booleans())) for j in range(size)]
        for i in range(size)
    ]


def chances(weights, hold=False):
    return [
        [Fraction(w, sum(row)) if any(row) else Fraction(hold and i == j) for j, w in enumerate(row)]
        for i, row in enumerate(weights)
    ]


def gauss(matrix, right):
    rows = [[*map(Fraction, row), Fraction(b)] for row, b in zip(matrix, right)]
    for i in range(len(rows)):
        pivot = next(r for r in range(i, len(rows)) if rows[r][i])
        rows[i], rows[pivot] = rows[pivot], rows[i]
        rows[i] = [x / rows[i][i] for x in rows[i]]
        rows = [row if r == i else [x - row[i] * y for x, y in zip(row, rows[i])] for r, row in enumerate(rows)]
    return [row[-1] for row in rows]


def reach(p):
    sets = [{i} | {j for j, x in enumerate(row) if x} for i, row in enumerate(p)]
    for _ in p:
        sets = [set().union(*(sets[j] for j in near)) for near in sets]
    return sets


def solve_on(p, states, right):
    """x = right + P x on the given states, as a dict."""
    return dict(zip(states, gauss([[(i == j) - p[i][j] for j in states] for i in states], map(right, states))))


def hitting_probability(p, targets):
    open_states = [i for i, near in enumerate(reach(p)) if near & targets and i not in targets]
    x = solve_on(p, open_states, lambda i: sum(p[i][j] for j in targets))
    return {i: Fraction(1) if i in targets else x.get(i, Fraction(0)) for i in range(len(p))}


def hitting_moments(p, targets):
    """The mean and the variance of the hitting time."""
    sure = [i for i, h in hitting_probability(p, targets).items() if h == 1 and i not in targets]
    mean = solve_on(p, sure, lambda i: 1)
    second = solve_on(p, sure, lambda i: 2 * mean[i] - 1)
    default = {i: 0 if i in targets else math.inf for i in range(len(p))}
    return default | mean, default | {i: second[i] - mean[i] ** 2 for i in sure}


def closed_classes(p):
    sets = reach(p)
    return sorted({tuple(sorted(near)) for i, near in enumerate(sets) if all(i in sets[j] for j in near)})


def stationary_on(p, members):
    equations = [[p[i][j] - (i == j) for i in members] for j in members[1:]] + [[1] * len(members)]
    shares = dict(zip(members, gauss(equations, [0] * (len(members) - 1) + [1])))
    return {i: shares.get(i, 0) for i in range(len(p))}


def step(p, mass):
    return [sum(mass[i] * p[i][j] for i in range(len(p))) for j in range(len(p))]


def all_paths(process, steps):
    """Every path of so many steps, or fewer where it ends, with its chance."""
    paths = {(x,): process.initial.probability(x) for x in process.initial.support()}
    for length in range(1, steps + 1):
        for path in [path for path in paths if len(path) == length]:
            if following := process.transition(path[-1] if process.order == 1 else path[-process.order :]):
                chance = paths.pop(path)
                paths |= {(*path, x): chance * following.probability(x) for x in following.support()}
    return paths


def given(chances, condition):
    total = sum(chance for outcome, chance in chances.items() if condition(outcome))
    return {outcome: chance / total for outcome, chance in chances.items() if condition(outcome)}
