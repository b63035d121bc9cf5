"""The arguments that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from typing import Annotated, Any, Literal, TypeAlias

from typer import Argument, Option

from amble.files.tables.options import BlankLines, Case, Dates, DecimalMark, Layout, Values

Sources: TypeAlias = Annotated[list[str], Argument(metavar="SOURCE...", show_default=False)]
OneSource: TypeAlias = Annotated[str, Argument(metavar="SOURCE", show_default=False)]
FormatName: TypeAlias = Literal["table", "json", "csv"]
Format: TypeAlias = Annotated[FormatName, Option("--format", help="How to write the result.")]
Exact: TypeAlias = Annotated[bool, Option("--exact", help="Give fractions instead of decimals.")]
Seed: TypeAlias = Annotated[int | None, Option(min=0, help="The same seed gives the same result.")]
Scheduler: TypeAlias = Annotated[str | None, Option(metavar="ADDRESS", help="Count on this Dask cluster.")]
Output: TypeAlias = Annotated[str, Option("--output", "-o", metavar="MODEL", help="The model file to write.")]
Start: TypeAlias = Annotated[
    list[str] | None, Option(metavar="STATE", help="The first state. For a mix, repeat it as STATE=WEIGHT.")
]
History: TypeAlias = Annotated[
    list[str] | None, Option(metavar="STATE", help="Start after these states. Repeat it, oldest first.")
]


def _column(text: str) -> Any:
    return Option(metavar="COLUMN", help=text)


@dataclass(frozen=True)
class How:
    """How a SOURCE becomes a chain."""

    order: Annotated[int | None, Option(min=1, help="How many states a fitted chain remembers.  [default: 1]")] = None
    end: Annotated[str | None, Option(metavar="NAME", help="Paths that stop early go to this new state.")] = None
    censored: Annotated[bool, Option("--censored", help="Paths that stop early were only cut off.")] = False
    smoothing: Annotated[str | None, Option(metavar="NUMBER", help="A pseudocount for each cell of a fitted row.")] = (
        None
    )
    without: Annotated[list[str] | None, Option(metavar="STATE", help="Drop a state and rescale the rows.")] = None
    layout: Annotated[Layout | None, Option(help="What the table holds, where that is ambiguous.")] = None
    id: Annotated[str | None, _column("The column that says whose path a row is on, or none.")] = None
    time: Annotated[str | None, _column("The column to order rows by, or none.")] = None
    state: Annotated[str | None, _column("The column of states.")] = None
    weight: Annotated[str | None, _column("The column that counts each edge or path.")] = None
    gap: Annotated[str | None, Option(metavar="TIME", help="Start a new path after a longer pause, such as 30m.")] = (
        None
    )
    separate_files: Annotated[bool, Option("--separate-files", help="Ids restart in each file.")] = False
    case: Annotated[Case | None, Option(help="Whether states that differ only in case are two or one.")] = None
    dates: Annotated[Dates | None, Option(help="How to read a date such as 01/02/2024.")] = None
    decimal: Annotated[DecimalMark | None, Option(help="The decimal mark.")] = None
    values: Annotated[Values | None, Option(help="What the numbers of a matrix or edge list are.")] = None
    missing: Annotated[list[str] | None, Option(metavar="TEXT", help="A spelling of a missing state, such as NA.")] = (
        None
    )
    blank_lines: Annotated[BlankLines | None, Option(help="What a blank line in a single column means.")] = None
    header: Annotated[bool | None, Option("--header/--no-header", help="Whether the first row names the columns.")] = (
        None
    )
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")] = None
    max_states: Annotated[int | None, Option(min=1, help="The most states to explore of a rule.")] = None


def reads_source(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command all the options of `How`, and hands them to it as `how`."""
    shared = [each.replace(kind=each.KEYWORD_ONLY) for each in inspect.signature(How).parameters.values()]
    own = [each for each in inspect.signature(command).parameters.values() if each.name != "how"]

    @wraps(command)
    def with_options(**arguments: Any) -> None:
        command(how=How(**{field.name: arguments.pop(field.name) for field in fields(How)}), **arguments)

    with_options.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    with_options.__annotations__ = {each.name: each.annotation for each in (*own, *shared)}
    return with_options
