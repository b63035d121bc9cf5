"""Files as text: the one place where bytes are decoded."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from amble.base.errors import AmbleError
from amble.files.atomic import PathLike

SAMPLE_BYTES = 1 << 23
"""How much of a file decides its encoding."""

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def is_gzip(path: PathLike) -> bool:
    with open(path, "rb") as stream:
        return stream.read(2) == b"\x1f\x8b"


@contextmanager
def open_text(path: PathLike, name: str) -> Iterator[TextIO]:
    """A plain or gzipped file in UTF-8, UTF-16 or Windows-1252. `name` stands for it in errors."""
    from charset_normalizer import from_bytes

    opener: Any = gzip.open if is_gzip(path) else open
    try:
        with opener(path, "rb") as stream:
            sample = stream.read(SAMPLE_BYTES)
            whole_lines = sample[: sample.rfind(b"\n")] if len(sample) == SAMPLE_BYTES else sample
            matches = from_bytes(whole_lines, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
            fitting = {encoding for match in matches for encoding in match.could_be_from_charset}
            encoding = next((encoding for encoding in _ENCODINGS if encoding in fitting), "utf_8")
            stream.seek(0)
            yield io.TextIOWrapper(stream, "utf-8-sig" if encoding == "utf_8" else encoding)
    except UnicodeError as error:
        raise AmbleError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252 ({error}). Save it as UTF-8.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise AmbleError(f"{name} is a damaged gzip file: {error}.") from None
