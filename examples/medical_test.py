"""How likely is a rare illness after a positive test? The rates are synthetic."""

from amble import Discrete

health = Discrete.flip(0.01, "ill", "well")


def test_result(state):
    return Discrete.flip(0.9 if state == "ill" else 0.05, "positive", "negative")


print("The chance of a positive test:", health.bind(test_result).probability("positive"))
for count in (1, 2, 3):
    health = health.posterior(test_result, "positive")
    chance = health.probability("ill")
    print(f"Ill, after {count} positive: {chance}, or {float(chance):.1%}")
