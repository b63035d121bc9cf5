"""DuckDB, set up to stay offline and within its memory, to show progress and to stop on Ctrl-C."""

import os
import re
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from amble.base.errors import AmbleError
from amble.base.progress import progress
from amble.kernels.threads import thread_count

_MEMORY = "900MB"  # what does not fit goes to the scratch folder
_MOST_THREADS = 8  # each needs memory of its own


class Database:
    """A connection, opened when first used, and a scratch folder. Closing removes both."""

    def __init__(self) -> None:
        self._folder = TemporaryDirectory(prefix="amble-")
        self.scratch, self._names = Path(self._folder.name), 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if "connection" in self.__dict__:
            self.connection.close()
        self._folder.cleanup()

    @cached_property
    def connection(self) -> Any:
        import duckdb

        settings: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
        settings |= {"memory_limit": _MEMORY, "temp_directory": str(self.scratch / "spill")}
        connection = duckdb.connect(config=settings | {"threads": min(thread_count(), _MOST_THREADS)})
        connection.execute("SET enable_progress_bar = true; SET enable_progress_bar_print = false")
        return connection

    def new_name(self, kind: str) -> str:
        self._names += 1
        return f"{kind}_{self._names}"

    def run(self, query: str, description: str = "Reading") -> Any:
        """The connection, ready to fetch the result from."""
        import duckdb

        connection, done = self.connection, 0.0
        with ThreadPoolExecutor(1) as pool, progress(description, 100) as advance:
            running = pool.submit(connection.execute, query)
            try:
                while not wait([running], timeout=0.1).done:
                    step = max(connection.query_progress() - done, 0)
                    advance(step)
                    done += step
                return running.result()
            except duckdb.Error as error:
                cause = re.split(r"\s*(?:Possible [fFsS]|LINE \d|\n\n)", str(error))[0]
                raise AmbleError(f"The table cannot be read. {' '.join(cause.split())[:400]}") from None
            finally:
                if not running.done():
                    connection.interrupt()

    def first_working(self, queries: Iterable[str]) -> Any:
        """Runs queries that do the same in different ways, until one succeeds."""
        failure = AmbleError()
        for query in queries:
            try:
                return self.run(query)
            except AmbleError as error:
                failure = error
        raise failure

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        return list(self.run(query).fetchall())


def quoted(text: str) -> str:
    """Text as a SQL literal. Bound parameters would make DuckDB import pandas, which triples start-up."""
    return " || chr(0) || ".join("'" + part.replace("'", "''") + "'" for part in text.split("\0"))


def quoted_path(path: Path) -> str:
    """The literal for exactly this file, whatever wildcards its name holds."""
    return quoted(re.sub(r"[*?\[]", r"[\g<0>]", os.path.abspath(path)))
