"""Text files as a text model. No sentence spans two files."""

from itertools import chain, dropwhile

from amble.base.errors import AmbleError
from amble.files.decoding import open_text
from amble.files.sources import File
from amble.text.model import TextModel
from amble.text.tokens import Split, Unit


def train_file(file: File, order: int, split: Split, unit: Unit) -> TextModel | None:
    """The model of one file, or None if it is blank."""
    with open_text(file.path, file.name) as text:
        lines = dropwhile(str.isspace, text)
        if (first := next(lines, None)) is None:
            return None
        if "\0" in first:
            raise AmbleError(f"{file.name} holds NUL bytes, so it is not plain text. Save it as a text file.")
        return TextModel.train(chain([first], lines), order, split, unit)


def whole_model(models: list[TextModel | None]) -> TextModel:
    if not (parts := [model for model in models if model is not None]):
        raise AmbleError("The text has no words to learn from.")
    return parts[0] if len(parts) == 1 else TextModel.combine(parts)
