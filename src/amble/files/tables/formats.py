"""Opens each format as a sheet: delimited text, workbooks, Parquet, JSON Lines and data frames."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from amble.base.display import show
from amble.base.errors import AmbleError, listing
from amble.base.progress import progress
from amble.files.decoding import is_gzip, open_text
from amble.files.sources import File, files_of
from amble.files.tables.database import Database, quoted, quoted_path
from amble.files.tables.dialect import ONE_COLUMN, SPACES, Row, rows_of, separator_of
from amble.files.tables.options import Options
from amble.files.tables.sheet import HEAD_ROWS, Sheet

_WORKBOOK_OPENINGS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FETCHED_ROWS = 50_000
_COPIED_BYTES = 200_000


def open_sheets(source: Any, options: Options, database: Database) -> list[Sheet]:
    if hasattr(source, "columns"):
        return [_frame(source, database)]
    return [open_sheet(file, options, database) for file in files_of(source, database.scratch)]


def open_sheet(file: File, options: Options, database: Database) -> Sheet:
    with open(file.path, "rb") as stream:
        opening = stream.read(4)
    if opening == b"PAR1":
        return _Typed(file.name, f"read_parquet({quoted_path(file.path)}, hive_partitioning = false)", database)
    if opening in _WORKBOOK_OPENINGS:
        return _Workbook(file, options.sheet, database)
    with open_text(file.path, file.name) as text:
        lines, is_utf8 = list(islice(text, HEAD_ROWS)), text.encoding == "utf-8-sig"
    if any("\0" in line for line in lines):
        raise AmbleError(f"{file.name} holds NUL bytes, so it is not a table in a format that amble reads.")
    if re.search(r'^\s*(\[\s*)?\{\s*"', "".join(lines[:5]), re.MULTILINE):
        return _json(file, database)
    return Delimited(file, separator_of(lines), is_utf8, database)


class _Rewritten(Sheet):
    """A sheet that DuckDB reads from a clean copy."""

    def __init__(self, name: str, database: Database) -> None:
        super().__init__(name)
        self.database = database

    def relations(self, has_header: bool) -> Iterator[str]:
        copy, rows = self.database.scratch / self.database.new_name("copy"), self.body(has_header)
        with open(copy, "w", encoding="utf-8", newline="") as stream, progress("Reading") as advance:
            while batch := [cells for _, cells in islice(rows, _FETCHED_ROWS)]:
                csv.writer(stream, lineterminator="\n").writerows(batch)
                advance(len(batch))
        yield self._read_csv(quoted_path(copy), "delim = ',', new_line = '\\n'")

    def _read_csv(self, path: str, settings: str) -> str:
        columns = ", ".join(f"c{column}: 'VARCHAR'" for column in range(self.width))
        fixed = """auto_detect = false, header = false, hive_partitioning = false, quote = '"', escape = '"'"""
        return f"read_csv({path}, columns = {{{columns}}}, {fixed}, {settings})"


class Delimited(_Rewritten):
    def __init__(self, file: File, separator: str, is_utf8: bool, database: Database) -> None:
        super().__init__(file.name, database)
        self.file, self.separator, self._is_utf8 = file, separator, is_utf8
        self.is_free_text = not re.search(r"\.[ct]sv(\.gz)?$", file.name, re.IGNORECASE)
        self._can_stream = is_utf8 and separator not in (SPACES, ONE_COLUMN)

    def split_at_spaces(self) -> "Delimited":
        return Delimited(self.file, SPACES, self._is_utf8, self.database)

    def lines(self) -> Iterator[str]:
        with open_text(self.file.path, self.name) as text:
            yield from text

    def all_rows(self) -> Iterator[Row]:
        return rows_of(self.lines(), self.separator, self.name)

    def relations(self, has_header: bool) -> Iterator[str]:
        """A large file is first tried where it lies. That fails at any irregular row, which the copy mends or names."""
        top = "".join(islice(self.lines(), self.first_line + 10))
        plain = f'{self.separator} "' not in top and "\n" not in "".join(self.head[0]) and not self.is_ragged
        if self._can_stream and plain and self.file.path.stat().st_size > _COPIED_BYTES:
            compression = "gzip" if is_gzip(self.file.path) else "none"
            settings = f"delim = {quoted(self.separator)}, skip = {self.first_line - 1 + has_header}"
            yield self._read_csv(quoted_path(self.file.path), f"{settings}, compression = '{compression}'")
        yield from super().relations(has_header)


class _Workbook(_Rewritten):
    row_word = "row"

    def __init__(self, file: File, wanted: str | None, database: Database) -> None:
        from python_calamine import CalamineError, CalamineWorkbook

        super().__init__(file.name, database)
        try:
            with open(file.path, "rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
                names = book.sheet_names
                chosen = [name for name in names if wanted is None or name.casefold() == wanted.casefold()]
                sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in chosen}
                filled = {name: sheet for name, sheet in sheets.items() if sheet.height}
        except CalamineError as error:
            raise AmbleError(f"{file.name} is not a workbook that can be read ({error}). Unzip an archive.") from None
        if not chosen:
            raise AmbleError(f"{file.name} has no sheet {show(wanted)}. Its sheets are {listing(names, 12)}.")
        if len(filled) > 1:
            raise AmbleError(f"{file.name} has the sheets {listing(filled, 12)}. Choose one with sheet=.")
        self._cells = [row for sheet in filled.values() for row in sheet.to_python(skip_empty_area=False)]

    def all_rows(self) -> Iterator[Row]:
        for line, cells in enumerate(self._cells, start=1):
            yield line, [str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell) for cell in cells]


class _Typed(Sheet):
    """A source whose columns have names and types."""

    always_has_header = True
    row_word = "row"

    def __init__(self, name: str, source: str, database: Database, frame_names: list[str] | None = None) -> None:
        super().__init__(name)
        self._database, self._is_frame = database, frame_names is not None
        described = database.rows(f"DESCRIBE FROM {source}")
        self._names, self._types = frame_names or [row[0] for row in described], [row[1] for row in described]
        texts = [f"{_as_text(f'c{i}', kind)} AS c{i}" for i, kind in enumerate(self._types)]
        self._relation = f"(SELECT {', '.join(texts)} FROM {source} t({', '.join(f'c{i}' for i in range(len(texts)))}))"

    def relations(self, has_header: bool) -> Iterator[str]:
        yield self._relation

    def all_rows(self) -> Iterator[Row]:
        yield 0, self._names
        line, size = 0, HEAD_ROWS
        while rows := self._database.rows(f"FROM {self._relation} LIMIT {size} OFFSET {line}"):
            yield from enumerate(([cell or "" for cell in row] for row in rows), start=line + 1)
            line, size = line + len(rows), max(_FETCHED_ROWS, line)

    def restorer(self, columns: Sequence[int]) -> Callable[[str], Any]:
        kinds = {self._types[column] for column in columns}
        if self._is_frame and kinds == {"BOOLEAN"}:
            return "true".__eq__
        if self._is_frame and all(kind in ("FLOAT", "DOUBLE") or re.fullmatch(r"\w*INT\w*", kind) for kind in kinds):
            return lambda text: int(text) if text.lstrip("-").isdecimal() else float(text)
        return str


def _as_text(column: str, kind: str) -> str:
    if kind in ("FLOAT", "DOUBLE"):  # whole numbers become floats in a column that has a missing value
        return f"CASE WHEN NOT isnan({column}) THEN regexp_replace({column}::VARCHAR, '\\.0$', '') END"
    return f"{column}::VARCHAR"


def _json(file: File, database: Database) -> Sheet:
    settings = f"format = 'auto', compression = '{'gzip' if is_gzip(file.path) else 'uncompressed'}'"
    source = f"{quoted_path(file.path)}, hive_partitioning = false, {settings}"
    found = database.rows(f"SELECT json_keys(json) FROM read_json_objects({source}) LIMIT 10000")
    columns = ", ".join(
        f"{quoted(key)}: 'VARCHAR'" for key in dict.fromkeys(key for [keys] in found for key in keys or ())
    )
    return _Typed(file.name, f"read_json({source}, columns = {{{columns}}})", database)


def _frame(frame: Any, database: Database) -> Sheet:
    frame = frame.compute() if hasattr(frame, "dask") else frame
    if hasattr(frame, "iloc"):
        index = frame.index
        names_rows = frame.shape[0] <= frame.shape[1] and set(index) <= set(frame.columns)
        if any(index.names) or names_rows or index.dtype.kind not in "iu":
            frame = frame.rename_axis([name or "" for name in index.names]).reset_index(allow_duplicates=True)
        names = list(map(str, frame.columns))
        frame = frame.set_axis([f"c{i}" for i in range(len(names))], axis=1)
    else:
        names = list(getattr(frame, "column_names", None) or frame.columns)
    if not names:
        raise AmbleError("The data frame has no columns.")
    view = database.new_name("frame")
    database.connection.register(view, frame)
    return _Typed("the data frame", view, database, names)
