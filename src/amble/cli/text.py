"""The text commands: train, generate, combine and perplexity."""

from typing import Annotated, Any

from typer import Argument, Option

from amble.base.display import printable
from amble.base.errors import AmbleError
from amble.cli.arguments import Format, Output, Scheduler, Seed
from amble.cli.output import note, write_sections
from amble.cli.source import names_model, number, refuse_overwriting
from amble.files.corpus import train_file, whole_model
from amble.files.decoding import open_text
from amble.files.model import is_model, load, save
from amble.files.sources import files_of
from amble.files.tables.database import Database
from amble.report.sections import Section
from amble.text.model import TextModel
from amble.text.tokens import Split, Unit

Files = Annotated[list[str] | None, Argument(metavar="FILE...", help="Text files. [default: standard input]")]
Order = Annotated[int | None, Option(min=1, help="How many words, or characters, are remembered.  [default: 2]")]
SplitBy = Annotated[Split | None, Option("--split", help="What one sequence is.  [default: sentence]")]
UnitOf = Annotated[Unit | None, Option("--unit", help="What one state is.  [default: word]")]


def train(
    output: Output,
    files: Files = None,
    order: Order = None,
    split: SplitBy = None,
    unit: UnitOf = None,
    scheduler: Scheduler = None,
) -> None:
    """Learn from text, and save the model. A saved model among the files gets the text added to it."""
    if not is_model(output):
        refuse_overwriting(output, files or [])
    _save(_model(files or ["-"], order, split, unit, scheduler), output)


def generate(
    files: Annotated[list[str], Argument(metavar="MODEL_OR_FILE...", show_default=False)],
    count: Annotated[int, Option("--count", "-n", min=0, help="How many sentences.")] = 1,
    seed: Seed = None,
    start: Annotated[str | None, Option(metavar="WORDS", help="The first words.")] = None,
    end: Annotated[str | None, Option(metavar="WORDS", help="The last words, with their punctuation.")] = None,
    contains: Annotated[list[str] | None, Option(metavar="WORDS", help="Words that must occur. Repeatable.")] = None,
    min_words: Annotated[int | None, Option(min=0)] = None,
    max_words: Annotated[int | None, Option(min=0)] = None,
    min_chars: Annotated[int | None, Option(min=0)] = None,
    max_chars: Annotated[int | None, Option(min=0)] = None,
    temperature: Annotated[float, Option(help="Below 1 is more usual, and above 1 more surprising.")] = 1,
    original: Annotated[bool, Option(help="Whether to reject copies of the source.")] = True,
    max_overlap: Annotated[int, Option(min=1, help="The longest run of source words.")] = 15,
    max_overlap_ratio: Annotated[float, Option(min=0, help="The same, as a share of the sentence.")] = 0.7,
    order: Order = None,
    split: SplitBy = None,
    unit: UnitOf = None,
    form: Format = "table",
) -> None:
    """New sentences, from a saved model or straight from text."""
    asked: dict[str, Any] = {"start": start, "end": end, "contains": contains, "temperature": temperature}
    asked |= {"min_words": min_words, "max_words": max_words, "min_chars": min_chars, "max_chars": max_chars}
    asked |= {"original": original, "max_overlap": max_overlap, "max_overlap_ratio": max_overlap_ratio}
    sentences = _model(files, order, split, unit).generate(count, seed, **asked)
    if form == "table":
        print("".join(printable(sentence) + "\n" for sentence in sentences), end="")
    else:
        write_sections([Section(header=["sentence"], rows=[[sentence] for sentence in sentences])], form, sentences)


def combine(
    models: Annotated[list[str], Argument(metavar="MODEL...", show_default=False)],
    output: Output,
    weight: Annotated[list[str] | None, Option(metavar="NUMBER", help="Repeat it for each model.")] = None,
) -> None:
    """One model with the counts of several."""
    weights = [number(text, "--weight") for text in weight] if weight else None
    _save(TextModel.combine(map(_load, models), weights), output)


def perplexity(model: Annotated[str, Argument(metavar="MODEL")], files: Files = None, form: Format = "table") -> None:
    """How surprising other text is to a model. Lower is more like its source."""
    loaded, rows = _load(model), []
    with Database() as database:
        for file in files_of(files or ["-"], database.scratch):
            with open_text(file.path, file.name) as text:
                rows.append([file.name, loaded.perplexity(text)])
    write_sections([Section(header=["file", "perplexity"], rows=rows)], form)


def _load(name: str) -> TextModel:
    if not isinstance(model := load(name), TextModel):
        raise AmbleError(f"{name} holds a {type(model).__name__}, not a text model. Use amble simulate.")
    return model


def _save(model: TextModel, output: str) -> None:
    save(model, output)
    note(f"Saved {output}. {repr(model)[1:-1]}.")


def _model(
    names: list[str], order: int | None, split: Split | None, unit: Unit | None, scheduler: str | None = None
) -> TextModel:
    saved = {name: _load(name) for name in names if names_model(name)}
    for name, model in saved.items():
        if order not in (None, model.order) or unit not in (None, model.unit):
            raise AmbleError(f"{name} has order {model.order} by {model.unit}. For another, train on the text again.")
        order, unit, split = model.order, model.unit, split or model.split
    models: list[TextModel | None] = list(saved.values())
    settings = order or 2, split or "sentence", unit or "word"
    if (texts := [name for name in names if name not in saved]) and scheduler:
        from amble.cluster import train_text

        models.append(train_text(texts, *settings, scheduler=scheduler))
    elif texts:
        with Database() as database:
            models += [train_file(file, *settings) for file in files_of(texts, database.scratch)]
    return whole_model(models)
