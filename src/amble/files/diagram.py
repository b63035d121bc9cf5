"""The state diagram of a chain, or of its heaviest part, as DOT or Mermaid."""

import heapq
from dataclasses import dataclass
from typing import Any

import numpy as np

from amble.base.display import printable
from amble.base.errors import whole_number
from amble.files.naming import node_names
from amble.kernels.arrays import Array, mask_of
from amble.markov.chain import Chain
from amble.markov.space import Space

DRAWN_STATES = 20

_FULLY_DRAWN_EDGES = 45
_EDGES_PER_STATE = 2
_SPREADING_STEPS = 30
_LONGEST_LABEL = 40


def traffic(chain: Chain[Any]) -> Array:
    """How much use each node gets: its observations, or else its visits in the first steps."""
    table = chain.table
    if chain.counts is not None:
        counted = chain.counts.table
        weights = np.asarray(counted.weights / counted.weights.max(initial=1), dtype=np.float64)
        return np.asarray(
            np.maximum(*(np.bincount(side, weights, table.size) for side in (counted.sources, counted.targets)))
        )
    mass: Array = np.ones(table.size) if chain.opening is None else chain.opening.mask(table.size).astype(np.float64)
    visits = mass.copy()
    for _ in range(_SPREADING_STEPS):
        visits += (mass := np.bincount(table.targets, mass[table.sources] * table.chances, table.size))
    return visits + 1e-9


@dataclass(frozen=True)
class _Group:
    title: str
    nodes: list[int]


class Diagram:
    """At most `most_states` nodes and a few edges for each. `caption` says so where anything is left out."""

    def __init__(self, chain: Chain[Any], most_states: int = DRAWN_STATES) -> None:
        table, use = chain.table, traffic(chain)
        flows = use[table.sources] * table.chances
        nodes = _heavy_part(chain, use, flows, whole_number(most_states, "most_states", least=1))
        drawn = mask_of(nodes, table.size)
        edges = np.flatnonzero(drawn[table.sources] & drawn[table.targets])
        if len(edges) > _FULLY_DRAWN_EDGES and most_states <= max(len(nodes), DRAWN_STATES):
            edges = _heavy_edges(chain, edges, flows, _EDGES_PER_STATE * len(nodes))
        part = (
            Space(chain.space.symbols, chain.space.histories[nodes]) if chain.order > 1 else chain.space.within(drawn)
        )
        self.names = {node: _shortened(name) for node, name in zip(nodes, node_names(part))}
        self.edges = list(
            zip(table.sources[edges].tolist(), table.targets[edges].tolist(), table.chances[edges].tolist())
        )
        self.endings = {node for node in nodes if chain.endings[node]}
        self.groups = _groups(chain, nodes)
        self.caption = ""
        if len(edges) < len(table.targets) or len(nodes) < table.size:
            self.caption = (
                f"The heaviest part: {len(nodes):,} of {table.size:,} states and "
                f"{len(edges):,} of {len(table.targets):,} transitions"
            )

    def dot(self) -> str:
        def quoted(text: str) -> str:
            return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'

        lines = [
            f'graph [rankdir={"LR" if len(self.names) <= 8 else "TB"}, fontname="Helvetica", fontsize=12, pad=0.15, '
            f'nodesep=0.3, ranksep=0.35, fontcolor="#555555", label={quoted(self.caption)}]',
            'node [shape=box, style="rounded,filled", fillcolor="#e8f0fa", color="#3b6ea5", fontname="Helvetica", '
            'fontsize=13, height=0.4, width=0.5, margin="0.15,0.05"]',
            'edge [color="#6b7785", fontcolor="#333333", fontname="Helvetica", fontsize=11, arrowsize=0.7]',
        ]
        ending = ', peripheries=2, fillcolor="#fdeedd", color="#c4701c"'
        lines += [
            f"n{node} [label={quoted(name)}{ending * (node in self.endings)}]" for node, name in self.names.items()
        ]
        for number, group in enumerate(self.groups):
            members = "; ".join(f"n{node}" for node in group.nodes)
            style = f'label={quoted(group.title)}; style="rounded,dashed"; color="#9aa5b1"; fontsize=10'
            lines.append(f"subgraph cluster{number} {{ {style}; {members} }}")
        lines += [f'n{a} -> n{b} [label=" {p:.2g} ", penwidth={0.6 + 2 * p:.2f}]' for a, b, p in self.edges]
        return "digraph chain {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"

    def mermaid(self) -> str:
        def quoted(text: str) -> str:
            return '"' + "".join(c if c.isalnum() or c in " .," else f"#{ord(c)};" for c in text or " ") + '"'

        lines = [f"n{n}((({quoted(x)})))" if n in self.endings else f"n{n}({quoted(x)})" for n, x in self.names.items()]
        for number, group in enumerate(self.groups):
            lines += [f"subgraph class{number} [{quoted(group.title)}]", *(f"  n{node}" for node in group.nodes), "end"]
        lines += [f'n{a} -->|"{p:.2g}"| n{b}' for a, b, p in self.edges]
        lines += [f"caption>{quoted(self.caption)}]"] * bool(self.caption)
        return "flowchart LR\n" + "".join(f"  {line}\n" for line in lines)


def _heavy_part(chain: Chain[Any], use: Array, flows: Array, most: int) -> list[int]:
    """Grows from the busiest node along the busiest edges, so that the part hangs together."""
    table = chain.table
    if table.size <= most:
        return list(range(table.size))
    chosen: set[int] = set()
    spare, frontier = iter(np.argsort(-use, kind="stable")[:most].tolist()), list[tuple[float, int]]()
    while len(chosen) < most:
        if (node := heapq.heappop(frontier)[1] if frontier else next(spare)) not in chosen:
            chosen.add(node)
            leaving, entering = np.arange(*table.offsets[node : node + 2]), np.flatnonzero(table.targets == node)
            for edges, ends in ((leaving, table.targets), (entering, table.sources)):
                for edge in edges[np.argsort(-flows[edges], kind="stable")[:most]].tolist():
                    heapq.heappush(frontier, (-flows[edge], int(ends[edge])))
    return sorted(chosen)


def _heavy_edges(chain: Chain[Any], edges: Array, flows: Array, most: int) -> Array:
    """Each node's busiest way in and way out, then the busiest of the rest."""
    table, ranked = chain.table, edges[np.argsort(-flows[edges], kind="stable")]
    moves = ranked[table.sources[ranked] != table.targets[ranked]]
    needed = [moves[np.unique(side[moves], return_index=True)[1]] for side in (table.sources, table.targets)]
    return np.sort(list(dict.fromkeys(np.concatenate([*needed, ranked]).tolist()))[:most])


def _groups(chain: Chain[Any], nodes: list[int]) -> list[_Group]:
    graph, members = chain.graph, dict[int, list[int]]()
    for node in nodes if graph.class_count > 1 else ():
        members.setdefault(int(graph.classes[node]), []).append(node)
    kinds = {True: "closed class", False: "transient class"}
    return [_Group(kinds[bool(graph.closed[c])], group) for c, group in members.items() if len(group) > 1]


def _shortened(name: str) -> str:
    text = printable(name)
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL // 2]}…{text[1 - _LONGEST_LABEL // 2 :]}"
