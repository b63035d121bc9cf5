"""The commands that ask about a chain: analyze, probability, predict and attribute."""

import os
import re
from typing import Annotated, Any

from typer import Argument, Option

from amble.base.display import scientific
from amble.base.errors import AmbleError, listing, require_extra
from amble.base.rationals import logarithm
from amble.cli.arguments import Exact, Format, History, How, OneSource, Sources, Start
from amble.cli.output import note, write_json, write_sections
from amble.cli.source import Source, refuse_overwriting
from amble.distributions.discrete import Discrete
from amble.files.atomic import replacing
from amble.files.tables.sequences import CONVERSION
from amble.markov.chain import Chain
from amble.markov.start import resolve
from amble.report.analysis import Analysis
from amble.report.sections import Section, for_json
from amble.report.summary import summary

States = Annotated[list[str], Argument(metavar="STATE...", show_default=False)]

_SHOWN_ROWS = 25
_LARGEST_INDENTED = 10_000


def analyze(
    sources: Sources,
    exact: Exact = False,
    html: Annotated[str | None, Option(metavar="FILE", help="Also write the report as one web page.")] = None,
    start: Start = None,
    form: Format = "table",
    *,
    how: How,
) -> None:
    """Structure, long run, endings and expected steps."""
    if html:
        require_extra("plot", "jinja2", "matplotlib", "pygraphviz")
        refuse_overwriting(html, sources)
    source = Source(sources, how)
    chain = source.explored(origin := source.start(start))
    if origin:
        chain = Chain(chain.space, chain.table, resolve(chain, origin["start"], None), chain.counts)
    analysis = Analysis(chain, exact)
    if html:
        from amble.report.page import page

        # The page is for sending on, so it names the files without the folders that they lie in.
        names, account = [os.path.basename(name) for name in sources], source.note
        account = account.replace(os.path.join(os.path.dirname(sources[0]), ""), "", 1)
        text = page(analysis, f"Markov chain of {', '.join(names[:3])}{', ...' * (len(names) > 3)}", account)
        with replacing(html) as stream:
            stream.write(text.encode("utf-8", "backslashreplace"))
        note(f"Wrote {html}.")
    if form == "json":
        write_json(analysis.as_json(), indented=len(chain.table.targets) < _LARGEST_INDENTED)
    else:
        write_sections(summary(analysis) if form == "table" else [analysis.by_state()], form)
    for reason in analysis.omitted if form != "table" else ():
        note(reason)


def probability(
    source_name: OneSource,
    states: States,
    start: Start = None,
    history: History = None,
    exact: Exact = False,
    form: Format = "table",
    *,
    how: How,
) -> None:
    """The chance that a path begins with these states."""
    source = Source([source_name], how)
    path, origin = _named(source, states), source.start(start, history)
    if not origin and source.process.initial is None:
        origin = {"start": Discrete.certain(path[0])}
        note(f"There is no initial distribution, so this is the chance given the start {path[0]!r}.")
    chance = source.process.probability(path, **origin)
    if not chance and not origin and not source.process.probability(path[:1]):
        note(f"No path begins at {path[0]!r}. For the chance from there on, give it as --start too.")
    value: Any = chance if exact else float(chance)
    if not exact and 0 < chance < 1e-300:  # too small for a float, so it is text
        value = scientific(chance).lstrip("~")
    result = {"probability": value, "fraction": chance, "log_probability": logarithm(chance)}
    shown = {name: x for name, x in result.items() if name != "fraction" or not (exact or chance.denominator > 10**30)}
    section = Section(header=list(shown), rows=[list(shown.values())])
    write_sections([section], form, {name: for_json(x) for name, x in result.items()})


def predict(source_name: OneSource, states: States, exact: Exact = False, form: Format = "table", *, how: How) -> None:
    """The chance of each next state, after these."""
    source = Source([source_name], how)
    process, history = source.process, _named(source, states)
    if isinstance(process, Chain):
        following: Any = process.predict(history)
    else:
        following = process.transition(history[-1] if process.order == 1 else tuple(history[-process.order :]))
    if not isinstance(following, Discrete):
        raise AmbleError("The next state is not drawn from a Discrete, so it cannot be listed. Use amble simulate.")
    if not following:
        note(f"Paths end at {history[-1]!r}: no state follows it.")
    ranked = sorted(following.items(), key=lambda pair: -pair[1])
    rows = [[str(x), following.probability(x) if exact else weight / following.total_weight] for x, weight in ranked]
    cut = f"The {_SHOWN_ROWS} likeliest of {len(rows):,}." * (form == "table" and len(rows) > _SHOWN_ROWS)
    section = Section(text=cut, header=["next", "probability"], rows=rows[:_SHOWN_ROWS] if cut else rows)
    write_sections([section], form, {name: for_json(chance) for name, chance in rows})


def _named(source: Source, words: list[str]) -> list[Any]:
    if options := [word for word in words if re.match(r"--[a-z]", word)]:
        raise AmbleError(f"No such option: {options[0]}. See --help.")
    return list(map(source.state, words))


def attribute(
    sources: Sources,
    target: Annotated[list[str] | None, Option(metavar="STATE", help="What counts as a conversion.")] = None,
    start: Start = None,
    exact: Exact = False,
    form: Format = "table",
    *,
    how: How,
) -> None:
    """Each channel's removal effect, and its share of the credit for conversions."""
    from amble.stats.attribution import attribution

    source = Source(sources, how)
    chain = source.explored(origin := source.start(start))
    if not target and chain.space.symbols.find(CONVERSION) is None:
        endings = dict.fromkeys(chain.space.symbols.at(chain.space.last[chain.endings]))
        raise AmbleError(f"Say which state counts as a conversion, with --target. The endings are: {listing(endings)}.")
    result = attribution(chain, list(map(source.state, target or [CONVERSION])), exact=exact, **origin)
    header = ["channel", "removal_effect", "credit", "conversions"]
    rows = sorted(([str(state), *numbers] for state, numbers in result.channels.items()), key=lambda row: -row[1])  # type: ignore[operator]
    overall = Section(header=["conversion_probability"], rows=[[result.probability]])
    channels = Section(header=header, rows=rows)
    as_json = {"conversion_probability": for_json(result.probability), "channels": channels.as_records()}
    write_sections([channels] if form == "csv" else [overall, channels], form, as_json)
