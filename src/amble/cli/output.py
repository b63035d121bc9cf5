"""Results go to standard output, and all else to standard error."""

import json
import re
import sys
from collections.abc import Iterable
from typing import Any

from amble.base.display import printable
from amble.cli.arguments import FormatName
from amble.report.sections import Section

_OPTIONS = (
    "blank_lines|case|censored|contains|dates|decimal|end|exact|header|history|id|layout|max_chars|max_words|"
    "min_chars|min_words|original|separate_files|sheet|smoothing|start|state|through|time|values|weight"
)
# The library's messages name Python's arguments. Text in single quotes is the user's, and stays as it is.
_KEYWORD = re.compile(
    rf"""(?<!\w)'(?:[^'\\]|\\.)*'|(?<![\w/.-])({_OPTIONS})=(True|False|"[^"]*"|(?=[\s.,;])|(?=['\d\[]))"""
)
_CALLS = {
    "raise max_states in explore, or use simulate": "raise --max-states, or use amble simulate",
    "Use after(n).": "Give --last.",
    "Use absorption(start=...).": "Use amble forecast.",
    "Use amble.read_chain, or give": "This needs observations. Give",
}


def note(text: str) -> None:
    for call, option in _CALLS.items():
        text = text.replace(call, option)
    print(printable(_KEYWORD.sub(_as_option, text)), file=sys.stderr)


def _as_option(found: re.Match[str]) -> str:
    if found[1] is None:
        return found[0]
    name, value = found[1].replace("_", "-"), found[2]
    if value in ("True", "False"):
        return f"--{'no-' * (value == 'False')}{name}"
    if value:
        return f"--{name} {value if ' ' in value else value[1:-1]}"
    return f"--{name}" + " " * (found.string[found.end()] not in " .,;")


def write(text: Iterable[str]) -> None:
    """Writes data as it is, except that a terminal gets control characters spelled out."""
    on_terminal = sys.stdout.isatty()
    for part in text:
        sys.stdout.write("\n".join(map(printable, part.split("\n"))) if on_terminal else part)


def write_json(value: Any, *, indented: bool = True) -> None:
    print(json.dumps(value, indent=2 if indented else None, allow_nan=False))


def write_sections(sections: list[Section], form: FormatName, as_json: Any = None) -> None:
    """As JSON, one table is a list of records. As CSV, tables follow one another with an empty line between."""
    if form == "table":
        print("\n\n".join(section.as_text() for section in sections))
    elif form == "json":
        write_json(sections[0].as_records() if as_json is None else as_json)
    else:
        for number, section in enumerate(section for section in sections if section.header):
            write(["\n"] * bool(number))
            write(section.as_csv())
