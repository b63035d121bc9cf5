"""From a SOURCE and its options to a process, and from words on the command line to its states."""

import ast
import glob
import os
from collections.abc import Sequence
from dataclasses import fields
from functools import cached_property
from typing import Any

from amble.base import limits
from amble.base.display import show
from amble.base.errors import AmbleError, unknown_state
from amble.cli.arguments import How
from amble.cli.output import note
from amble.cli.rules import is_rule, load_rule
from amble.distributions.discrete import Discrete
from amble.files.model import is_model, load
from amble.files.naming import state_names
from amble.files.reading import opened
from amble.files.sources import File
from amble.files.tables.labels import label_of
from amble.files.tables.numbers import parse
from amble.files.tables.options import Options
from amble.learn.builder import MarkovBuilder
from amble.learn.fit import fit_counted
from amble.markov.chain import Chain
from amble.markov.paths import Paths
from amble.markov.process import Markov
from amble.text.model import TextModel


def reading_options(how: How) -> Options:
    given = {field.name: getattr(how, field.name, None) for field in fields(Options)}
    return Options(**{name: value for name, value in given.items() if value is not None})


def number(text: str, option: str) -> Any:
    """A number such as 0.25, 1/4 or 25%."""
    if not text.strip("-. ") or (parsed := parse(text, "point")) is None or "," in text:
        raise AmbleError(f"{option} must be a number such as 0.25 or 1/4, not {show(text)}.")
    return parsed.value


def names_model(name: str) -> bool:
    """Whether a file is a model, or is named as one and so deserves to hear that it is damaged."""
    return is_model(name) or name.endswith(".amble")


def refuse_overwriting(output: str, sources: list[str]) -> None:
    """Refuses to write over a file that the result is made from."""
    for source in (path for name in sources for path in (name, name.rsplit(":", 1)[0], *glob.glob(name))):
        if os.path.isfile(output) and os.path.isfile(source) and os.path.samefile(source, output):
            raise AmbleError(f"{output} is also an input, and would be lost. Write to another file.")


class Source:
    """`process` is what the SOURCE holds. With `keep_paths`, `paths` has the observations behind it, if any."""

    def __init__(
        self, names: Sequence[str | File], how: How, *, keep_paths: bool = False, scheduler: str | None = None
    ) -> None:
        self._how, self.note = how, ""
        self.paths: Paths[Any] | None = None
        process: Markov[Any]
        typed = [name for name in names if isinstance(name, str)]
        if len(typed) == 1 and is_rule(typed[0]):
            process = self._as_given(load_rule(typed[0]), "a rule")
        elif any(map(names_model, typed)):
            process = self._of_models(list(map(load, typed)))
        elif scheduler:
            from amble.cluster.counting import count_with_note

            builder, self.note = count_with_note(names, how.order or 1, reading_options(how), scheduler)
            note(self.note)
            process = self._fitted(builder)
        else:
            process = self._of_tables(names, keep_paths)
        self.process = process
        if how.without:
            dropped = set(map(self._listed_state, how.without))
            self.process = self.chain = self.chain.restrict(lambda state: state not in dropped)
            del self._by_name

    def _of_tables(self, names: Sequence[str | File], keep_paths: bool) -> Chain[Any]:
        with opened(names, reading_options(self._how)) as reading:
            builder: MarkovBuilder[Any] = MarkovBuilder(self._how.order or 1)
            if reading.is_chain:
                chain = reading.chain()
            elif keep_paths:
                self.paths = reading.paths()
                builder.add_sequences(self.paths)
            else:
                builder = reading.builder(builder.order)
        self.note = reading.note
        note(self.note)
        if reading.is_chain:
            return self._as_given(chain, reading.layout.split(" (")[0])  # type: ignore[return-value]
        if not reading.account.transitions and self._how.end is None:
            raise AmbleError("No path has two states, so there is no transition to count. Check layout= and id=.")
        return self._fitted(builder)

    def _of_models(self, models: list[Any]) -> Markov[Any]:
        models = [model.chain if isinstance(model, TextModel) else model for model in models]
        if len(models) == 1 and isinstance(models[0], Chain):
            return self._as_given(models[0], "a saved chain")
        if any(isinstance(model, Chain) and model.counts is None for model in models):
            raise AmbleError("Only models that hold counts can be added up.")
        first, *others = (MarkovBuilder.from_counts(model.counts) for model in models)
        if self._how.order not in (None, first.order):
            raise AmbleError(f"These counts have order {first.order}. For another, fit the observations again.")
        return self._fitted(sum(others, first))

    def _as_given(self, process: Markov[Any], kind: str) -> Markov[Any]:
        """A process that needs no fitting. Only its counts, if it has any, can still be smoothed."""
        how, counts = self._how, getattr(process, "counts", None)
        if how.order not in (None, process.order):
            raise AmbleError(f"--order applies to observations, but this is {kind} of order {process.order}.")
        if how.end is None and how.smoothing is None:
            return process
        if counts is None or (how.end is not None and counts.stopped is None):
            raise AmbleError(f"--end and --smoothing apply to counted observations, but this is {kind}.")
        return MarkovBuilder.from_counts(counts).build(how.end, self.smoothing)

    @property
    def smoothing(self) -> Any:
        return number(self._how.smoothing or "0", "--smoothing")

    def _fitted(self, builder: MarkovBuilder[Any]) -> Chain[Any]:
        return fit_counted(builder, self._how.end, self._how.censored, self.smoothing)

    @cached_property
    def chain(self) -> Chain[Any]:
        """The process with its states listed."""
        return self.explored({})

    def explored(self, start: dict[str, Any]) -> Chain[Any]:
        if isinstance(self.process, Chain):
            return self.process
        return self.process.explore(self._how.max_states or limits.EXPLORED_STATES, **start)

    @cached_property
    def _by_name(self) -> dict[str, Any]:
        return dict(zip(state_names(self.chain.space), self.chain.space.symbols))

    def _listed_state(self, text: str, where: str = "") -> Any:
        for name in (
            text,
            label_of(text),
            label_of(text).casefold() if self._how.case == "fold" else text,
            str(_literal(text)),
        ):
            if name in self._by_name:
                return self._by_name[name]
        raise unknown_state(text, self._by_name, where)

    def state(self, text: str, where: str = "") -> Any:
        """The state that a word names. For a rule whose states are not text, it is written as in Python."""
        if isinstance(self.process, Chain):
            return self._listed_state(text, where)
        initial = self.process.initial
        return (
            text if isinstance(initial, Discrete) and all(type(x) is str for x in initial.support()) else _literal(text)
        )

    def start(self, start: list[str] | None, history: list[str] | None = None) -> dict[str, Any]:
        """The `start=` or `history=` of a question."""
        arguments: dict[str, Any] = {"history": list(map(self.state, history))} if history else {}
        if start:
            arguments["start"] = Discrete(pair for text in start for pair in self._weighted(text))
        return arguments

    def _weighted(self, text: str) -> list[tuple[Any, Any]]:
        if "=" not in text or (isinstance(self.process, Chain) and text in self._by_name):
            return [(self.state(text), 1)]
        parts = text.split(",") if all("=" in part for part in text.split(",")) else [text]
        pairs = (part.rsplit("=", 1) for part in parts)
        return [(self.state(state), number(weight, "A weight in --start")) for state, weight in pairs]


def _literal(text: str) -> Any:
    try:
        hash(value := ast.literal_eval(text))
    except (MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
        return text
    return value
