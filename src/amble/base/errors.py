"""The errors that amble raises, and the checks that many calls share."""

from collections.abc import Iterable
from itertools import islice
from operator import index
from typing import Any

from amble.base.display import show


class AmbleError(ValueError):
    """A bad value. The message says what, where, and what to do."""


class LimitError(AmbleError):
    """A job past one of the stated limits."""


class UnknownStateError(AmbleError, KeyError):
    """A state that the chain does not have."""

    __str__ = ValueError.__str__  # KeyError would print the message in quotes


def unknown_state(state: object, known: Iterable[object], where: str = "") -> UnknownStateError:
    """The error for a missing state, with the nearest known label as a suggestion."""
    from difflib import get_close_matches

    def spelling(label: object) -> str:
        return (label if isinstance(label, str) else show(label)).casefold()

    candidates = list(islice(known, 20_000))
    spellings = {spelling(label): label for label in candidates}
    nearest = get_close_matches(spelling(state), spellings, n=1, cutoff=0.5)
    hint = f"Did you mean {show(spellings[nearest[0]])}?" if nearest else f"The states are {listing(candidates)}."
    return UnknownStateError(f"Unknown state {show(state)}{f' in {where}' if where else ''}. {hint}")


def listing(values: Iterable[object], most: int = 6) -> str:
    """The first few values, for a message."""
    first = [show(value) for value in islice(values, most + 1)]
    return ", ".join(first[:most]) + (", ..." if len(first) > most else "") or "none"


def require_extra(extra: str, *modules: str) -> None:
    """Names the install command where an optional part of amble is missing."""
    from importlib.util import find_spec

    if missing := [module for module in modules if find_spec(module) is None]:
        raise ImportError(
            f"This needs {' and '.join(missing)}, from amble's extra {extra}. "
            f'Install it with: pip install "amble[{extra}]" (in a checkout: pip install ".[{extra}]")',
            name="amble",
        )


def whole_number(value: Any, name: str, least: int = 0) -> int:
    """`value` as an int, refused unless it is a whole number of at least `least`."""
    try:
        number = index(value)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, not {show(value)}.") from None
    if number < least:
        raise AmbleError(f"{name} must be at least {least}, not {show(number)}.")
    return number
