"""Metropolis on a standard normal, with steps that are too small, about right, too large, and tuned."""

from amble import Metropolis, Normal


def log_density(x):
    return -x * x / 2


for size in (0.05, 2.4, 200, None):
    proposal = None if size is None else lambda x, size=size: Normal(x, size)
    draws = Metropolis(log_density=log_density, initial=0.0, proposal=proposal).run(3_000, rng=1)
    verdict = draws.warning or "Converged."
    print(f"Step {size or 'tuned'}: {draws.acceptance:.0%} accepted, worth {draws.ess:,.0f} draws. {verdict}")
