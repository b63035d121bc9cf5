"""Pictures. Each function draws on `ax`, or on a new figure, and returns the axes."""

from amble.base.errors import require_extra

require_extra("plot", "matplotlib", "pygraphviz")

from amble.plot.charts import distribution, forecast, heatmap, paths, trace  # noqa: E402
from amble.plot.graphviz import diagram, save_diagram  # noqa: E402

__all__ = ["diagram", "distribution", "forecast", "heatmap", "paths", "save_diagram", "trace"]
