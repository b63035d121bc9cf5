"""What all pictures share: their axes, and labels that stay text."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from amble.base.display import cell

BLUE, ORANGE = "#3b6ea5", "#c4701c"

_WIDE_FONTS = (
    "Noto Sans CJK JP",
    "Noto Sans CJK SC",
    "PingFang SC",
    "Hiragino Sans",
    "Microsoft YaHei",
    "Arial Unicode MS",
)
_LONGEST_LABEL = 24


def axes(ax: Any, size: tuple[float, float] = (6.4, 4)) -> Any:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
        ax.spines[["top", "right"]].set_visible(False)
    return ax


def label(state: Any) -> str:
    text = " > ".join(map(cell, state)) if type(state) is tuple and all(type(x) is str for x in state) else cell(state)
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"


def as_text(texts: Iterable[Any]) -> None:
    """Keeps Matplotlib from reading labels as formulas, and finds a font for scripts that its own lacks."""
    for text in texts:
        text.set(parse_math=False, usetex=False, fontfamily=[*text.get_fontfamily(), *_fallback_fonts()])


def name_ticks(axis: Any, states: Sequence[Any], room: int = 60) -> None:
    """Names each whole position, slanting the names of an x axis where they pass `room` characters."""
    names = list(map(label, states))
    crowded = axis.axis_name == "x" and len(names) * max(map(len, names), default=0) > room
    slant = {"rotation": 45 if len(names) <= 20 else 70, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axis.set_ticks(range(len(names)), names, fontsize=8 if len(names) > 15 else None, **slant)
    as_text(axis.get_ticklabels())


@cache
def _fallback_fonts() -> list[str]:
    from matplotlib.font_manager import fontManager

    installed = {font.name for font in fontManager.ttflist}
    return [name for name in _WIDE_FONTS if name in installed]
