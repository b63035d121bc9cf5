"""How long does Chutes and Ladders take? The board is as in Althoen, King and Schilling (1993)."""

from itertools import accumulate

from amble import Discrete, Markov

LADDERS = {1: 38, 4: 14, 9: 31, 21: 42, 28: 84, 36: 44, 51: 67, 71: 91, 80: 100}
CHUTES = {16: 6, 47: 26, 49: 11, 56: 53, 62: 19, 64: 60, 87: 24, 93: 73, 95: 75, 98: 78}
JUMPS = LADDERS | CHUTES
die = Discrete.uniform(range(1, 7))


def turn(square):
    if square == 100:
        return Discrete.empty()
    return (die + square).map(lambda reached: square if reached > 100 else JUMPS.get(reached, reached))


game = Markov(Discrete.certain(0), turn).explore()
print(f"A game takes {float(game.absorption_time(exact=True)[0]):.6f} turns on average.")

finished = list(accumulate(game.first_passage([100], 100).values()))
print("The shortest takes", next(turns for turns, share in enumerate(finished) if share > 0))
print("Half are over after", next(turns for turns, share in enumerate(finished) if share >= 0.5))
