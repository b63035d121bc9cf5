"""States as JSON that keeps their types. Only plain data is stored, so reading it runs no code."""

from collections.abc import Callable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from amble.base.display import show
from amble.base.errors import AmbleError

_LONGEST_PLAIN_BITS = 63


def encode_all(states: Sequence[Any]) -> Any:
    if isinstance(states, range):
        return {"range": [states.start, states.stop, states.step]}
    return [state if type(state) is str else encode(state) for state in states]


def decode_all(stored: Any) -> Sequence[Any]:
    if isinstance(stored, dict):
        return range(*stored["range"])
    return list(map(decode, stored) if {list, dict} & set(map(type, stored)) else stored)


def encode(state: Any) -> Any:
    """A tuple is a list, and a type that JSON lacks is an object whose one key names it."""
    if isinstance(state, np.generic):
        state = state.item()
    kind = type(state)
    if state is None or kind in (str, bool, float) or (kind is int and state.bit_length() <= _LONGEST_PLAIN_BITS):
        return state
    if kind is tuple:
        return list(map(encode, state))
    if kind.__module__ == "pandas" and hasattr(state, "to_pydatetime") and not state.nanosecond:
        return encode(state.to_pydatetime())
    if kind not in _ENCODERS:
        raise AmbleError(
            f"The state {show(state)} is a {kind.__name__}, which cannot be saved, since loading it would run code. "
            "Use strings, numbers, dates, bytes, None, and plain tuples or frozensets of those."
        )
    return {kind.__name__: _ENCODERS[kind](state)}


def decode(stored: Any) -> Any:
    if isinstance(stored, list):
        return tuple(map(decode, stored))
    if isinstance(stored, dict):
        [(name, value)] = stored.items()
        return _DECODERS[name](value)
    return stored


_FORMS: dict[type, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    int: (hex, lambda digits: int(digits, 16)),
    bytes: (bytes.hex, bytes.fromhex),
    complex: (repr, complex),
    Decimal: (str, Decimal),
    Fraction: (lambda ratio: encode(ratio.as_integer_ratio()), lambda pair: Fraction(*decode(pair))),
    frozenset: (lambda items: sorted(map(encode, items), key=repr), lambda items: frozenset(decode(items))),
    date: (date.isoformat, date.fromisoformat),
    time: (time.isoformat, time.fromisoformat),
    datetime: (datetime.isoformat, datetime.fromisoformat),
    timedelta: (lambda span: [span.days, span.seconds, span.microseconds], lambda parts: timedelta(*parts)),
}
_ENCODERS = {kind: encoder for kind, (encoder, _) in _FORMS.items()}
_DECODERS = {kind.__name__: decoder for kind, (_, decoder) in _FORMS.items()}
