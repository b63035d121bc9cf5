"""Short, safe spellings of values, and small tables for `repr` and notebooks."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction

_MOST_ROWS = 20
_MOST_CHARACTERS = 80


def show(value: object) -> str:
    """A `repr` that stays short, also for numbers of thousands of digits."""
    if isinstance(value, int) and value.bit_length() > 128:
        return scientific(value)
    if isinstance(value, Fraction):
        long = max(value.numerator.bit_length(), value.denominator.bit_length()) > 128
        return scientific(value) if long else str(value)
    if type(value) is tuple:
        text = f"({', '.join(map(show, value[:_MOST_CHARACTERS]))}{',' * (len(value) == 1)})"
    else:
        text = repr(value)
    return text if len(text) <= _MOST_CHARACTERS else text[: _MOST_CHARACTERS - 3] + "..."


def scientific(value: int | Fraction) -> str:
    """A non-zero number of any size, rounded, as in ~1.23457e+311."""
    logarithm = math.log10(abs(value.numerator)) - math.log10(value.denominator)
    exponent = math.floor(logarithm + 1e-9)
    digits = f"{10 ** (logarithm - exponent):.6g}e{exponent:+d}"
    if abs(exponent) < 5:
        digits = f"{float(digits):.6g}"
    return f"~{'-' * (value < 0)}{digits}"


def in_full(value: int | Fraction) -> str:
    """Every digit of an exact number. `str` refuses past 4,300 digits."""
    if max(value.numerator.bit_length(), value.denominator.bit_length()) < 10_000:
        return str(value)
    from flint import fmpq

    return str(fmpq(value.numerator, value.denominator))


def printable(text: str) -> str:
    """Text with its control characters spelled out, so that a terminal shows them and obeys none."""
    if text.isprintable():
        return text
    joiners = "\u200c\u200d\u00a0\u3000"  # unprintable to Python, but part of ordinary writing
    return "".join(c if c.isprintable() or c in joiners else repr(c)[1:-1] for c in text)


def cell(value: object) -> str:
    """A label or number as it stands in a table."""
    if isinstance(value, float):
        return f"{value:.8g}"
    return printable(value) if isinstance(value, str) else show(value)


def counting(count: int, noun: str, plural: str = "") -> str:
    """As in `1 path` and `1,200 paths`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def excerpt(count: int, row: Callable[[int], Sequence[object]]) -> list[list[str]]:
    """The cells of `count` rows, or of the first and last few around a row of dots."""
    if count <= _MOST_ROWS:
        return [[cell(value) for value in row(i)] for i in range(count)]
    half = _MOST_ROWS // 2
    rows = [[cell(value) for value in row(i)] for i in (*range(half), *range(count - half, count))]
    return [*rows[:half], ["..."] * len(rows[0]), *rows[half:]]


def text_table(header: Sequence[str], rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """Aligned columns: the first few to the left, the others to the right."""
    lines = [[(text, _width(text)) for text in line] for line in (header, *rows)]
    widths = [max(width for _, width in column) for column in zip(*lines)]
    return "\n".join(
        "  ".join(
            text + " " * (widest - width) if column < left else " " * (widest - width) + text
            for column, ((text, width), widest) in enumerate(zip(line, widths))
        ).rstrip()
        for line in lines
    )


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def html_table(header: Sequence[str], rows: Sequence[Sequence[str]], caption: str) -> str:
    """A table for a notebook, with all text escaped."""
    from html import escape

    def line(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in cells) + "</tr>"

    body = "".join(line("td", cells) for cells in rows)
    # The classes stop MathJax from reading a label between dollar signs as a formula.
    return (
        f'<table class="tex2jax_ignore mathjax_ignore"><caption>{escape(caption)}</caption>'
        f"<thead>{line('th', header)}</thead><tbody>{body}</tbody></table>"
    )
