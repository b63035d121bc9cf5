"""Sharing out the credit for conversions by removal effects."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from amble.kernels.arrays import mask_of
from amble.markov.chain import Chain
from amble.markov.flows import Flows, ask
from amble.markov.hitting import hitting_chances
from amble.markov.start import UNSET, resolve


class Credit(NamedTuple):
    """`credit` is the channel's share of all removal effects, and `conversions` that share of those observed."""

    removal_effect: Any
    credit: Any
    conversions: Any


class Attribution(NamedTuple):
    probability: Any
    channels: dict[Any, Credit]


def attribution(chain: Chain[Any], targets: Iterable[Any], *, start: Any = UNSET, exact: bool = False) -> Attribution:
    """The chance of reaching the targets, and the credit for each state that is neither a target nor an ending."""
    space, origin = chain.space, resolve(chain, start, None)
    chosen = space.symbols.mask(targets, "targets")
    effects = chain.removal_effects(space.symbols.subset(chosen), start=start, exact=exact)
    channels = space.symbols.subset(mask_of(space.last[~chain.endings], len(chosen)) & ~chosen)

    def chance(flows: Flows) -> Any:
        reaching = origin.vector(flows.size, flows.numbers) * hitting_chances(flows, chosen[space.last])
        return flows.numbers.finish(reaching.sum(keepdims=True)).item()

    total, observed = sum(effects[channel] for channel in channels), None
    if (counts := chain.counts) is not None:
        arriving = chosen[space.last[counts.table.targets]] & ~chosen[space.last[counts.table.sources]]
        observed = counts.unscaled(counts.table.weights[arriving].sum(keepdims=True)).item()
    shares = {channel: effects[channel] / (total or 1) for channel in channels}
    credits = {
        x: Credit(effects[x], share, None if observed is None else share * observed) for x, share in shares.items()
    }
    return Attribution(ask(chain, chance, exact), credits)
