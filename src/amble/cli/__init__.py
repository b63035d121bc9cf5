"""The command: arguments in, library calls, output out."""

from amble.cli.app import main

__all__ = ["main"]
