"""Saving and loading models. docs/model-format.md gives the format."""

import os
from typing import Any

import numpy as np

from amble.base.display import show
from amble.base.errors import AmbleError
from amble.files import container
from amble.files.atomic import PathLike
from amble.files.markovify_json import is_markovify, read_markovify
from amble.files.typed_states import decode, decode_all, encode, encode_all
from amble.kernels.arrays import Array, offsets_of, whole_array
from amble.kernels.table import Table
from amble.learn.builder import MarkovBuilder
from amble.markov.chain import Chain
from amble.markov.counts import Counts
from amble.markov.space import Labels, Space
from amble.markov.start import Start
from amble.text.model import TextModel
from amble.text.source import Source

Arrays = dict[str, Array]


def save(model: Chain[Any] | MarkovBuilder[Any] | TextModel, path: PathLike) -> None:
    """Writes a Chain, MarkovBuilder or TextModel. If that fails, a file already there stays whole."""
    if isinstance(model, Chain):
        header, arrays = _of_chain(model, "chain")
    elif isinstance(model, MarkovBuilder):
        counts = model.counts
        header, arrays = _of_chain(Chain(counts.space, counts.table, None, counts), "builder")
    elif isinstance(model, TextModel):
        header, arrays = _of_chain(model.chain, "text")
        header |= {"unit": model.unit, "split": model.split, "whole_source": model.source.is_whole}
        arrays["source"] = model.source.tokens
    else:
        raise TypeError(
            f"save takes a Chain, MarkovBuilder or TextModel, then a path, but got {show(model)}. "
            "A Markov's rule is code and is never saved: save its explore()."
        )
    container.write(path, header, arrays)


def load(path: PathLike) -> Any:
    """The Chain, MarkovBuilder or TextModel in a model file, or in markovify's JSON. Runs no code."""
    if not is_model(path):
        os.stat(path)
        raise AmbleError(f"{path} is not a model file, or is damaged. For a table, use read_chain or read_paths.")
    try:
        if is_markovify(_opening(path)):
            return read_markovify(path)
        header, arrays = container.read(path)
        chain = _chain(header, arrays)
        if header["kind"] == "chain":
            return chain
        assert chain.counts is not None
        if header["kind"] == "builder":
            return MarkovBuilder.from_counts(chain.counts)
        source = Source(_codes(arrays["source"], len(chain.space.symbols)), header["whole_source"])
        return TextModel(chain, source, header["unit"], header["split"])
    except AmbleError:
        raise
    except (ArithmeticError, AssertionError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise container.damaged(path, "its parts do not fit together") from None


def is_model(path: PathLike) -> bool:
    """Whether a file begins as one that `load` opens."""
    return os.path.isfile(path) and (
        (opening := _opening(path)).startswith(container.SIGNATURE) or is_markovify(opening)
    )


def _opening(path: PathLike) -> bytes:
    with open(path, "rb") as stream:
        return stream.read(64)


def _of_chain(chain: Chain[Any], kind: str) -> tuple[dict[str, Any], Arrays]:
    header = {"kind": kind, "states": encode_all(chain.space.symbols.values)}
    arrays, counts = _of_table(chain.table, ""), chain.counts
    if chain.order > 1:
        arrays["histories"] = chain.space.histories + 1
    if chain.opening is not None:
        arrays |= {"start_nodes": chain.opening.nodes, "start_weights": chain.opening.weights}
    if counts is not None:
        header["scale"] = encode(counts.scale)
        if not counts.table.is_identical(chain.table):
            arrays |= _of_table(counts.table, "count_")
        for name, by_node in (("opened", counts.opened), ("stopped", counts.stopped)):
            if by_node is not None:
                arrays |= {f"{name}_nodes": np.flatnonzero(by_node), f"{name}_weights": by_node[by_node != 0]}
    return header, arrays


def _of_table(table: Table, prefix: str) -> Arrays:
    return {f"{prefix}degrees": table.degrees, f"{prefix}targets": table.targets, f"{prefix}weights": table.weights}


def _chain(header: dict[str, Any], arrays: Arrays) -> Chain[Any]:
    symbols, histories = Labels(decode_all(header["states"])), arrays.get("histories")
    size = len(symbols if histories is None else histories)
    table = _table(arrays, "", size)
    space = Space(symbols, None if histories is None else _codes(histories, len(symbols) + 1) - np.int32(1))

    def on_nodes(name: str) -> Start | None:
        if f"{name}_nodes" not in arrays:
            return None
        nodes = _codes(arrays[f"{name}_nodes"], size)
        return Start(nodes, _weights(arrays[f"{name}_weights"], len(nodes)))

    def by_node(name: str) -> Array | None:
        if (sparse := on_nodes(name)) is None:
            return None
        dense = np.zeros(size, dtype=sparse.weights.dtype)
        dense[sparse.nodes] = sparse.weights
        return dense

    counts = None
    if "scale" in header:
        counted = _table(arrays, "count_", size) if "count_degrees" in arrays else table
        counts = Counts(space, counted, by_node("opened"), by_node("stopped"), decode(header["scale"]))
    return Chain(space, table, on_nodes("start"), counts)


# Compiled loops trust their indices, so whatever a file says of them is checked here.


def _table(arrays: Arrays, prefix: str, size: int) -> Table:
    targets = _codes(arrays[f"{prefix}targets"], size)
    offsets = offsets_of(_codes(arrays[f"{prefix}degrees"], size + 1))
    _require(len(offsets) == size + 1 and targets.shape == (offsets[-1],))
    return Table(offsets, targets, _weights(arrays[f"{prefix}weights"], len(targets)))


def _codes(stored: Array, bound: int) -> Array:
    _require(stored.dtype.kind == "u" and (not stored.size or int(stored.max()) < min(bound, 2**31)))
    return stored.astype(np.int32)


def _weights(stored: Array, count: int) -> Array:
    _require(stored.shape == (count,) and stored.min(initial=1) > 0 and stored.max(initial=0) < np.inf)
    return stored.copy() if stored.dtype.kind == "f" else whole_array(stored.copy())


def _require(holds: Any) -> None:
    if not holds:
        raise ValueError
