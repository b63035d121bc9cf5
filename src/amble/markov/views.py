"""A chain in other forms: as a small table to read, and as a NetworkX graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from amble.base.display import cell, excerpt, html_table, text_table
from amble.markov.matrices import Matrix, read_matrix

if TYPE_CHECKING:
    from amble.markov.chain import Chain

_WIDEST_MATRIX = 10


def summary(chain: Chain[Any]) -> str:
    order = f" of order {chain.order}" * (chain.order > 1)
    return f"Chain{order}: {len(chain.space.symbols):,} states, {len(chain.table.targets):,} transitions"


def as_text(chain: Chain[Any]) -> str:
    return f"{summary(chain)}\n{text_table(*_cells(chain))}"


def as_html(chain: Chain[Any]) -> str:
    return html_table(*_cells(chain), caption=summary(chain))


def _cells(chain: Chain[Any]) -> tuple[list[str], list[list[str]]]:
    """The matrix of a small chain, and the list of transitions of a larger one."""
    space, table = chain.space, chain.table

    def transition(edge: int) -> list[Any]:
        following = space.symbols.values[space.last[table.targets[edge]]]
        return [space.label(table.sources[edge]), following, float(table.chances[edge])]

    def matrix_row(node: int) -> list[Any]:
        edges, chances = slice(*table.offsets[node : node + 2]), np.zeros(len(space.symbols))
        chances[space.last[table.targets[edges]]] = table.chances[edges]
        return [space.label(node), *(f"{chance:.4g}" for chance in chances)]

    if len(space.symbols) > _WIDEST_MATRIX:
        return ["from", "to", "probability"], excerpt(len(table.targets), transition)
    return ["from \\ to", *map(cell, space.symbols)], excerpt(table.size, matrix_row)


def to_networkx(chain: Chain[Any]) -> Any:
    import networkx

    nodes, table, graph = chain.core.space.nodes, chain.core.table, networkx.DiGraph()
    graph.add_nodes_from(nodes)
    graph.add_weighted_edges_from(zip(nodes.at(table.sources), nodes.at(table.targets), table.chances.tolist()))
    return graph


def networkx_matrix(graph: Any, weight: str) -> Matrix:
    def total(edge: Any) -> Any:
        return sum(data.get(weight, 1) for data in (edge.values() if graph.is_multigraph() else [edge]))

    return read_matrix(
        {node: {other: total(edge) for other, edge in near.items()} for node, near in graph.adjacency()}, None
    )
