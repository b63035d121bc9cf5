"""Exact and float answers. amble's time includes building the chain; Storm's model is built beforehand."""

from fractions import Fraction

import icepool
import numpy as np
import stormpy
from deeptime.markov.tools.analysis import stationary_distribution
from harness import race
from stormpy.developer import storage
from synthetic import absorbing_at_zero, dense_matrix, grid_weights, normalised, random_matrix

from amble import Chain, Discrete, Markov

# The Milton Bradley board, as in Althoen, King and Schilling (1993).
JUMPS = {1: 38, 4: 14, 9: 31, 16: 6, 21: 42, 28: 84, 36: 44, 47: 26, 49: 11, 51: 67, 56: 53, 62: 19, 64: 60}
JUMPS |= {71: 91, 80: 100, 87: 24, 93: 73, 95: 75, 98: 78}


def close(ours, theirs):
    return np.allclose(ours.to_numpy(), theirs, rtol=1e-5, atol=0)


def game(work, target, move, start, faces, ends):
    ours, theirs = Discrete.uniform(faces), icepool.Die(faces)

    def rule(state):
        return Discrete.empty() if state in ends else ours.map(lambda roll: move(state, roll))

    def by_icepool():
        return icepool.mean_time_to_absorb(
            lambda state, roll: state if state in ends else move(state, roll), start, theirs
        )

    def by_amble():
        return Markov(Discrete.certain(start), rule).explore().absorption_time(exact=True)[start]

    race(work, target, by_amble, {"icepool": by_icepool}, lambda a, b: a == b)


def storm_steps(weights, exact):
    """Storm's call for the expected steps from the last state to state 0, with its direct solver."""
    number = (lambda top, bottom: stormpy.Rational(f"{top}/{bottom}")) if exact else (lambda top, bottom: top / bottom)
    size, totals = weights.shape[0], weights.sum(axis=1)
    kind = stormpy.Rational if exact else float
    builder = storage.SparseMatrixBuilder[kind](size, size)
    entries = weights.tocoo()
    for row, column, weight in sorted(zip(entries.row.tolist(), entries.col.tolist(), entries.data.tolist())):
        builder.add_next_value(row, column, number(weight, int(totals[row])))
    labels = storage.StateLabeling(size)
    for label, state in (("init", size - 1), ("end", 0)):
        labels.add_label(label)
        labels.add_label_to_state(label, state)
    model = storage.SparseDtmc[kind](storage.SparseModelComponents[kind](builder.build(), labels))
    formula = stormpy.parse_properties('T=? [F "end"]')[0]
    environment = stormpy.Environment()
    environment.solver().set_linear_equation_solver_type(stormpy.environments.EquationSolverType.EIGEN)
    return {"Storm": lambda: stormpy.model_checking(model, formula, environment=environment)[size - 1].value}


def grid_steps(work, target, side, exact):
    weights = absorbing_at_zero(grid_weights(side))
    race(
        work,
        target,
        lambda: Chain.from_counts(weights).absorption_time(exact=exact)[side * side - 1],
        storm_steps(weights, exact),
        lambda ours, theirs: ours == Fraction(str(theirs)) if exact else abs(ours / theirs - 1) < 1e-6,
    )


def stationary(name, target, matrix, modes):
    peers = {
        f"deeptime, {mode}": lambda mode=mode: stationary_distribution(matrix, mode=mode, check_inputs=False)
        for mode in modes
    }
    race(f"Stationary, {name}", target, lambda: Chain.from_matrix(matrix).stationary(), peers, close)


def climb(square, roll):
    return square if square + roll > 100 else JUMPS.get(square + roll, square + roll)


game("Exact: ruin with 400 chips", 100, lambda chips, win: chips + win, 200, [-1, 1], (0, 400))
game("Exact: Chutes and Ladders", 10, climb, 0, range(1, 7), (100,))
grid_steps("Exact: 40x40 grid", 20, 40, exact=True)
stationary("dense 2,000", 2, dense_matrix(2000), ["backward", "eigenvector"])
stationary("random sparse 100,000", 1.5, random_matrix(100_000), ["eigenvector"])
stationary("300x300 grid", 2, normalised(grid_weights(300)), ["backward"])
grid_steps("Absorption time, 300x300 grid", 3, 300, exact=False)
