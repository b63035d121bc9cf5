"""The state diagram, laid out by Graphviz."""

import io
import warnings
from pathlib import Path
from typing import Any

from amble.base import limits
from amble.base.errors import AmbleError, LimitError
from amble.files.atomic import PathLike, replacing
from amble.files.diagram import DRAWN_STATES, Diagram
from amble.markov.chain import Chain
from amble.plot.canvas import axes

_DPI = 150


def diagram(chain: Chain[Any], *, most_states: int = DRAWN_STATES, ax: Any = None) -> Any:
    """The state diagram, with endings and classes marked. Of a large chain, it shows the heaviest part."""
    from matplotlib.image import imread

    image = imread(io.BytesIO(rendered(Diagram(chain, most_states), "png")))
    height, width = image.shape[:2]
    scale = min(1 / _DPI, 12 / max(width, height))
    ax = axes(ax, (width * scale, height * scale))
    ax.imshow(image)
    ax.set_axis_off()
    return ax


def save_diagram(
    chain: Chain[Any], path: PathLike, form: str | None = None, *, most_states: int = DRAWN_STATES
) -> None:
    """Writes the diagram as SVG or PNG, by `form` or else by the file's suffix."""
    if (form := form or Path(path).suffix.lower()[1:]) not in ("svg", "png"):
        raise AmbleError(f"A diagram is saved as svg or png, not {form!r}.")
    picture = rendered(Diagram(chain, most_states), form)
    with replacing(path) as stream:
        stream.write(picture)


def rendered(drawn: Diagram, form: str) -> bytes:
    from pygraphviz import AGraph

    if len(drawn.edges) > limits.DRAWN_EDGES:
        raise LimitError(f"A picture holds up to {limits.DRAWN_EDGES} transitions. Show fewer states, or export DOT.")
    graph = AGraph(string=drawn.dot())
    if form == "png":
        graph.graph_attr.update(dpi=_DPI, size="30,30")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # Graphviz remarks on fonts that it lacks
        return bytes(graph.draw(format=form, prog="dot"))
