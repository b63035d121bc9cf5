"""The forecast command: where a chain will be, and what it will earn."""

from fractions import Fraction
from itertools import cycle, islice
from typing import Annotated, Any

import numpy as np
from typer import Option

from amble.base import limits
from amble.base.display import show
from amble.base.errors import AmbleError, LimitError, listing
from amble.base.progress import progress
from amble.base.rationals import as_fraction
from amble.cli.arguments import Exact, Format, FormatName, History, How, Sources, Start
from amble.cli.output import write_sections
from amble.cli.source import Source, number
from amble.distributions.discrete import Discrete
from amble.files.naming import node_names, state_names
from amble.files.rewards import read_rewards
from amble.kernels.arrays import Array
from amble.markov.chain import Chain
from amble.report.sections import Section, for_json

_DEFAULT_STEPS = 10
_SHOWN_STATES = 10
_SHOWN_ROWS = 120

Origins = dict[str | None, dict[str, Any]]


def forecast(
    sources: Sources,
    steps: Annotated[int | None, Option("--steps", "-n", min=0, help="[default: 10; for rewards, no limit]")] = None,
    start: Start = None,
    history: History = None,
    every_start: Annotated[bool, Option("--every-start", help="From each state. The default without a start.")] = False,
    last: Annotated[bool, Option("--last", help="Only the last step.")] = False,
    rewards: Annotated[str | None, Option(metavar="FILE", help="Total the rewards in this table instead.")] = None,
    reward: Annotated[list[str] | None, Option(metavar="COLUMN", help="Only this column of rewards.")] = None,
    discount_factor: Annotated[str | None, Option(metavar="NUMBER", help="What a step keeps, such as 1/1.03.")] = None,
    time_weights: Annotated[str | None, Option(metavar="LIST", help="A weight for each time: 1/2,1,...,1/2")] = None,
    exact: Exact = False,
    form: Format = "table",
    *,
    how: How,
) -> None:
    """The chance of each state at each step, or the expected total of rewards."""
    if not rewards and (reward or discount_factor or time_weights):
        raise AmbleError("--reward, --discount-factor and --time-weights need a table of --rewards.")
    if every_start and (start or history):
        raise AmbleError("Give a start or --every-start, not both.")
    source = Source(sources, how)
    origin = source.start(start, history)
    horizon = _DEFAULT_STEPS if steps is None else steps
    if isinstance(source.process, Chain) or rewards or every_start:
        chain = source.explored(origin)
    else:  # a rule may have no end of states, so only those within reach are listed
        chain = source.process.within(horizon, **origin)
    # An explored rule already begins where it was asked to.
    origins: Origins = {None: origin if chain is source.process else {}}
    if every_start or (not origin and chain.initial is None):
        space = chain.core.space
        starts = ({"start": Discrete.certain(node)} if chain.order == 1 else {"history": node} for node in space.nodes)
        if space.size > limits.EVERY_START_STATES:
            raise LimitError(f"{space.size:,} states are too many to forecast from each. Give --start.")
        origins = dict(zip(node_names(space), starts))
    if rewards:
        weights = None if time_weights is None else _time_weights(time_weights, steps)
        settings = {"steps": steps, "discount_factor": _ratio(discount_factor or "1"), "time_weights": weights}
        _write_rewards(source, chain, origins, _columns(rewards, reward, how), settings | {"exact": exact}, form)
    else:
        _write_chances(chain, origins, horizon, last, exact, form)


def _write_chances(chain: Chain[Any], origins: Origins, steps: int, last: bool, exact: bool, form: FormatName) -> None:
    names, times = state_names(chain.space), range(steps if last else 0, steps + 1)
    if len(origins) * len(times) * len(names) > limits.DENSE_CELLS // 4:
        raise LimitError(
            f"{len(origins) * len(times):,} rows of {len(names):,} states are too many. Give --last or --start."
        )
    tables: dict[Any, Array] = {}
    with progress("Forecasting", len(origins)) as advance:
        for name, origin in origins.items():
            answer = (chain.after if last else chain.forecast)(steps, exact=exact, **origin)
            tables[name] = answer.to_numpy().reshape(len(times), -1)
            advance(1)
    if form == "json":
        by_start = {
            name: [
                {"step": time, "probabilities": dict(zip(names, map(for_json, row)))}
                for time, row in zip(times, table.tolist())
            ]
            for name, table in tables.items()
        }
        write_sections([], form, by_start.get(None, by_start))
        return
    kept, remarks = np.arange(len(names)), []
    if form == "table" and len(names) > _SHOWN_STATES:
        kept = np.sort(
            np.argsort(-sum(table.astype(float).sum(axis=0) for table in tables.values()), kind="stable")[
                :_SHOWN_STATES
            ]
        )
        remarks.append(f"the {_SHOWN_STATES} likeliest of {len(names):,} states")
    places = [(name, row) for name in tables for row in range(len(times))]
    if form == "table" and len(places) > _SHOWN_ROWS:
        remarks.append(f"the first and last {_SHOWN_ROWS // 4} of {len(places):,} rows")
        places = places[: _SHOWN_ROWS // 4] + places[-_SHOWN_ROWS // 4 :]
    labelled = None not in tables
    rows = [[*[name] * labelled, times[row], *tables[name][row, kept].tolist()] for name, row in places]
    text = f"Shown: {' and '.join(remarks)}. --format csv gives all." if remarks else ""
    write_sections([Section("", text, [*["start"] * labelled, "step", *(names[i] for i in kept)], rows)], form)


def _write_rewards(
    source: Source,
    chain: Chain[Any],
    origins: Origins,
    columns: dict[str, Any],
    settings: dict[str, Any],
    form: FormatName,
) -> None:
    totals: dict[Any, dict[str, Any]] = {name: {} for name in origins}
    for column, amounts in columns.items():
        keyed = {tuple(source.state(text, "the rewards") for text in key): amount for key, amount in amounts.items()}
        by_state = {key[0]: amount for key, amount in keyed.items() if len(key) == 1}
        by_pair = {key: amount for key, amount in keyed.items() if len(key) == 2} or None
        for name, origin in origins.items():
            totals[name][column] = chain.expected_reward(by_state, transition_rewards=by_pair, **settings, **origin)
    if None in totals:
        section = Section(header=["reward", "total"], rows=list(totals[None].items()))
    else:
        section = Section(header=["start", *columns], rows=[[name, *row.values()] for name, row in totals.items()])
    as_json = {name: {column: for_json(total) for column, total in row.items()} for name, row in totals.items()}
    write_sections([section], form, as_json.get(None, as_json))


def _columns(path: str, wanted: list[str] | None, how: How) -> dict[str, Any]:
    table = read_rewards(path, how.decimal)
    spelled = {name.casefold(): name for name in table}
    if unknown := [name for name in wanted or () if name.casefold() not in spelled]:
        raise AmbleError(f"{path} has no column {show(unknown[0])}. Its rewards are {listing(table, 12)}.")
    return {name: table[name] for name in ([spelled[name.casefold()] for name in wanted] if wanted else table)}


def _ratio(text: str) -> Fraction:
    top, _, bottom = text.partition("/")
    if not (divisor := as_fraction(number(bottom or "1", "--discount-factor"))):
        raise AmbleError(f"--discount-factor divides by 0 in {show(text)}.")
    return as_fraction(number(top, "--discount-factor")) / divisor


def _time_weights(text: str, steps: int | None) -> list[Any]:
    """In `a,b,c,...,z` the dots repeat b and c until z falls on the last time."""
    head, dots, tail = text.replace("…", "...").partition("...")
    first, final = (
        [number(part, "A time weight") for part in side.split(",") if part.strip()] for side in (head, tail)
    )
    if not dots or steps is None or steps > limits.SINGLE_STEPS:
        return first + final
    return [*first[:1], *islice(cycle(first[1:] or first), max(steps - len(final), 0)), *final]
