"""The commands, and the one place where a user's mistake becomes a message and exit status 2."""

import io
import os
import sys
from typing import Annotated

import typer

from amble import __version__
from amble.base.errors import AmbleError
from amble.cli import answers, checking, demo, forecasting, making, text
from amble.cli.arguments import reads_source
from amble.cli.output import note

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
text_app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Train on text, and generate more like it.")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"amble {__version__}")
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
def _amble(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Markov chains from a matrix, observations, text or a rule: exact answers and fast samples.

    A SOURCE is a saved model, a table (- is standard input), or rules.py:name for a Markov in a Python file.
    """


app.command()(demo.demo)
for command in (
    answers.analyze,
    making.fit,
    making.simulate,
    forecasting.forecast,
    answers.probability,
    answers.predict,
    answers.attribute,
    checking.check,
    making.export,
):
    takes_states = command in (answers.probability, answers.predict)  # such as -1, which is no option
    app.command(context_settings={"ignore_unknown_options": takes_states})(reads_source(command))
for text_command in (text.train, text.generate, text.combine, text.perplexity):
    text_app.command()(text_command)
app.add_typer(text_app, name="text")


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        try:
            app(arguments, prog_name="amble")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:  # a reader such as `head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except Exception as error:
        if (message := _explained(error)) is None:
            raise
        note(f"Error: {message}")
        sys.exit(2)


def _explained(error: Exception) -> str | None:
    """The message for a user's mistake, or None for a fault of amble's own."""
    from amble.cli.rules import blame

    if place := blame(error):
        return f"{place}: {'' if isinstance(error, AmbleError) else type(error).__name__ + ': '}{error}"
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename else str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this job. Ask for less at a time."
    return (
        str(error)
        if isinstance(error, AmbleError) or (isinstance(error, ImportError) and error.name == "amble")
        else None
    )
