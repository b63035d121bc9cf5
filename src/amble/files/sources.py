"""What a user names as a source, turned into files: paths, globs and standard input."""

import errno
import glob
import os
import shutil
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from amble.base.display import show
from amble.base.errors import AmbleError
from amble.files.tables.labels import natural_order


@dataclass(frozen=True)
class File:
    """A file that can be read more than once, and the name that the user knows it by."""

    path: Path
    name: str


def files_of(sources: Any, scratch: Path) -> list[File]:
    """The files of one source or several. What can be read only once is copied to the scratch folder."""
    if isinstance(sources, str | os.PathLike | File) or hasattr(sources, "read"):
        sources = [sources]
    if not isinstance(sources, Iterable) or isinstance(sources, bytes):
        raise TypeError(f"Expected a path, a glob, an open file or a data frame, not {show(sources)}.")
    files = [file for number, source in enumerate(sources) for file in _expanded(source, scratch / f"input-{number}")]
    if not files:
        raise AmbleError("No file was named.")
    seen = set()
    for file in files:
        if (place := file.path.resolve()) in seen:
            raise AmbleError(f"{file.name} is named twice, and would be counted twice. Name it once.")
        seen.add(place)
    return files


def _expanded(source: Any, copy: Path) -> list[File]:
    if isinstance(source, File):
        return [source]
    if hasattr(source, "read"):
        return [_copied(source, copy, str(getattr(source, "name", "the input")))]
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"Expected the path of a file, not {show(source)}. For sequences in memory, use amble.fit.")
    name = os.fspath(source)
    if name == "-":
        return [_copied(getattr(sys.stdin, "buffer", sys.stdin), copy, "standard input")]
    if os.path.isfile(name):
        return [File(Path(name), name)]
    if os.path.exists(name):  # a pipe; for a folder, open says what is wrong
        with open(name, "rb") as stream:
            return [_copied(stream, copy, name)]
    matches = [match for match in glob.glob(os.path.expanduser(name), recursive=True) if os.path.isfile(match)]
    if not matches:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)
    return [File(Path(match), match) for match in natural_order(matches)]


def _copied(stream: Any, copy: Path, name: str) -> File:
    is_text = isinstance(stream.read(0), str)
    with open(copy, "w", encoding="utf-8", newline="") if is_text else open(copy, "wb") as target:
        shutil.copyfileobj(stream, target)
    return File(copy, name)
