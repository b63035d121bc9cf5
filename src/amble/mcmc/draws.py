"""The draws of a run, and whether they can be trusted."""

from __future__ import annotations

import sys
from collections import Counter
from contextlib import suppress
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from amble.base import limits
from amble.base.display import cell, counting, excerpt, html_table, text_table
from amble.base.errors import AmbleError, LimitError, require_extra, whole_number
from amble.base.progress import progress
from amble.distributions.bulk import value_array
from amble.kernels.arrays import Array
from amble.mcmc.steppers import ByMoves, ByProposal
from amble.mcmc.walkers import Walkers

if TYPE_CHECKING:
    from amble.mcmc.metropolis import Metropolis

# The advice of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021).
_LARGEST_RHAT = 1.01
_LEAST_ESS = 400
_FOLLOWED_STATES = 5


def check_draws(numbers: int) -> None:
    if numbers > limits.SAMPLED_VALUES:
        raise LimitError(f"{numbers:,} numbers pass the limit of {limits.SAMPLED_VALUES:,}. Ask for fewer draws.")


class Draws:
    """Made by `Metropolis.run`. `sampler` is the process that drew them, tuned if it had no proposal."""

    def __init__(self, sampler: Metropolis, stepper: ByMoves | ByProposal, walkers: Walkers) -> None:
        self.sampler, self.interrupted = sampler, False
        self._stepper, self._walkers = stepper, walkers
        self._rounds: list[list[Any]] = []
        self._tally = np.zeros(4, dtype=np.int64)

    def extend(self, draws: int) -> Draws:
        """Adds so many draws to each chain, as if they had been asked for at first, and returns this object."""
        check_draws(
            whole_number(draws, "draws") * len(self._walkers.states) * getattr(self._walkers.states[0], "size", 1)
        )
        for name in ("values", "_diagnostics", "_parts"):
            self.__dict__.pop(name, None)
        self.interrupted = False
        try:
            with progress("Sampling", draws) as advance:
                for stretches in self._walkers.rounds(self._stepper, draws):
                    self._rounds.append([each.states for each in stretches])
                    self._tally += sum(each.tally for each in stretches)
                    advance(len(stretches[0].states))
        except KeyboardInterrupt:
            if not self._rounds:
                raise
            self.interrupted = True
            print(f"Interrupted: keeping {counting(len(self), 'draw')} of each chain.", file=sys.stderr)
        except Exception as error:
            if self._rounds:
                error.draws = self  # type: ignore[attr-defined]
                error.add_note(f"The {counting(len(self), 'draw')} of each chain so far are in this error's .draws.")
            raise
        return self

    def __len__(self) -> int:
        return sum(len(chains[0]) for chains in self._rounds)

    @cached_property
    def values(self) -> Array:
        """An array of shape (chains, draws), or (chains, draws, dimensions)."""
        chains = list(zip(*self._rounds))
        if isinstance(self._stepper, ByMoves):
            values = np.concatenate([part for chain in chains for part in chain])
        else:
            states = [state for chain in chains for part in chain for state in part]
            values = np.array(states) if isinstance(states[0], np.ndarray) else value_array(states)
        values = values.reshape(len(chains), len(self), *values.shape[1:])
        if isinstance(self._stepper, ByMoves):
            self._rounds = [list(values)]  # the parts are not held twice
        return values

    @property
    def numbers(self) -> Array:
        """What the diagnostics follow, by chain, draw and part. For labels, whether each common one is there."""
        return self._parts[1]

    @cached_property
    def _parts(self) -> tuple[list[str], Array]:
        values = self.values
        if values.dtype == object:
            with suppress(TypeError, ValueError):
                if not any(state is None or isinstance(state, str) for state in values.flat):
                    values = np.array(values.tolist(), dtype=np.float64)
        if values.dtype != object:
            numbers = values.reshape(*values.shape[:2], -1).astype(np.float64, copy=False)
            return ["x"] if values.ndim == 2 else [f"x[{i}]" for i in range(numbers.shape[2])], numbers
        common = [state for state, _ in Counter(values.flat).most_common(_FOLLOWED_STATES)]
        there = np.array([[state == each for each in common] for state in values.flat], dtype=np.float64)
        return [f"x = {cell(state)}" for state in common], there.reshape(*values.shape, -1)

    @property
    def acceptance(self) -> float:
        """The share of the proposals that were accepted."""
        return float(self._tally[1::2].sum() / self._tally[::2].sum())

    @property
    def ess(self) -> Any:
        """The bulk effective sample size of all chains together: a number, or one for each dimension."""
        return self._diagnostics[0] if self.values.ndim > 2 else float(self._diagnostics[0].min())

    @property
    def rhat(self) -> Any:
        """Rank-normalised split R-hat, which is near 1 where the chains agree."""
        return self._diagnostics[1] if self.values.ndim > 2 else float(self._diagnostics[1].max())

    @cached_property
    def _diagnostics(self) -> tuple[Array, Array]:
        from arviz_stats.base import array_stats

        size = self.numbers.shape[2]
        ess, rhat = np.ones(size), np.full(size, np.inf)
        for part in range(size):
            chains = np.ascontiguousarray(self.numbers[:, :, part])
            if len(self) >= 8 and np.ptp(chains, axis=1).any():  # chains that never moved have one draw's worth
                halves = chains if len(chains) > 1 else chains[0, : len(self) // 2 * 2].reshape(2, -1)
                with np.errstate(all="ignore"):
                    ess[part] = array_stats.ess(chains, chain_axis=0, draw_axis=1)
                    rhat[part] = array_stats.rhat(halves, chain_axis=0, draw_axis=1)
                    if np.isnan(rhat[part]):  # two values, equally far from the median
                        rhat[part] = array_stats.rhat(halves, chain_axis=0, draw_axis=1, method="split")
        return ess, rhat

    @property
    def converged(self) -> bool:
        """Whether R-hat is at most 1.01, and the effective sample size at least 400, in every dimension."""
        ess, rhat = self._diagnostics
        return bool(ess.min() >= _LEAST_ESS and rhat.max() <= _LARGEST_RHAT)

    @property
    def warning(self) -> str:
        """What is wrong with a run that has not converged; otherwise empty."""
        if self.converged:
            return ""
        (ess, rhat), accepted = self._diagnostics, self._tally[1] / max(self._tally[0], 1)
        if accepted < 0.15:
            advice = f"The steps look too large: {1 - accepted:.0%} are rejected."
        elif accepted > 0.65:
            advice = f"The steps look too small: {accepted:.0%} are accepted, and the draws clump."
        else:
            advice = "The steps have a fair size, so draw more, or look for modes that lie far apart."
        return f"Not converged: R-hat is {rhat.max():.3f} and the effective sample size {ess.min():,.0f}. {advice}"

    def summary(self) -> str:
        """A table of each dimension's mean, spread, quantiles and diagnostics."""
        return _Text("\n".join(filter(None, [self._heading(), text_table(*self._table()), self.warning])))

    def to_arviz(self) -> Any:
        """The draws as ArviZ holds them, under the name x."""
        require_extra("arviz", "arviz_base")
        from arviz_base import from_dict

        if self.values.dtype == object:
            raise AmbleError("ArviZ holds numbers, and these states are labels. Use .values.")
        tree = from_dict({"posterior": {"x": self.values}})
        tree["posterior"].attrs |= {"inference_library": "amble", "warning": self.warning}
        return tree

    def _heading(self) -> str:
        size = f"{counting(len(self._walkers.states), 'chain')} of {counting(len(self), 'draw')}"
        return f"{size}{' (interrupted)' * self.interrupted}, {self.acceptance:.0%} accepted"

    def _table(self) -> tuple[list[str], list[list[str]]]:
        (names, numbers), (ess, rhat) = self._parts, self._diagnostics

        def row(part: int) -> list[str]:
            column = numbers[:, :, part]
            figures = [column.mean(), column.std(), *np.quantile(column, [0.025, 0.5, 0.975])]
            return [names[part], *(f"{figure:.4g}" for figure in figures), f"{ess[part]:,.0f}", f"{rhat[part]:.3f}"]

        return ["", "mean", "sd", "2.5%", "50%", "97.5%", "ess", "rhat"], excerpt(len(names), row)

    def __repr__(self) -> str:
        return f"<Draws: {self._heading()}{f'. {self.warning}' * (not self.converged)}>"

    def __str__(self) -> str:
        return str.__str__(self.summary())

    def _repr_html_(self) -> str:
        return html_table(*self._table(), self._heading()) + f"<p><b>{escape(self.warning)}</b></p>" * (
            not self.converged
        )


class _Text(str):
    """Shows as it prints, also at a prompt."""

    def __repr__(self) -> str:
        return str.__str__(self)
