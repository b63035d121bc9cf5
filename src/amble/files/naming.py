"""States of any type as distinct pieces of text, for files and the command line."""

from typing import Any

from amble.base.display import in_full
from amble.markov.space import Space


def state_names(space: Space) -> list[str]:
    """The text of each single state. Where two would read alike, as 1 and "1" do, all are spelled as in Python."""
    names = [_name(state) for state in space.symbols]
    return names if len(set(names)) == len(names) else list(map(repr, space.symbols))


def node_names(space: Space) -> list[str]:
    """The text of each state or, at order n, of each history."""
    names = state_names(space)
    if space.order == 1:
        return names
    histories = [[names[code] for code in row if code >= 0] for row in space.histories.tolist()]
    joined = list(map(" > ".join, histories))
    return joined if len(set(joined)) == len(joined) else list(map(repr, histories))


def _name(state: Any) -> str:
    return in_full(state) if type(state) is int else str(state)
