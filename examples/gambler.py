"""A gambler bets one chip on red until she has 10 chips or none."""

from amble import Discrete, Markov


def bet(chips):
    return Discrete.empty() if chips in (0, 10) else Discrete.flip(18 / 37, chips + 1, chips - 1)


game = Markov(Discrete.certain(5), bet).explore()
wins = game.absorption(exact=True)[10]
print(f"She reaches 10 with chance {wins}, or {float(wins):.2%}.")
print(f"A game takes {game.absorption_time()[5]:.2f} bets on average.")
print("One that she wins:", *game.simulate(None, rng=1, end=[10])[0])
