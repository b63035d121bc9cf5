"""From a run of coded observations to paths. A missing state breaks its path."""

from typing import Any

import numpy as np

from amble.files.tables.labels import MISSING
from amble.kernels.arrays import Array
from amble.markov.paths import Paths
from amble.markov.space import Labels


def cut(labels: Labels, codes: Array, opens: Array) -> tuple[Paths[Any], Array]:
    """The paths that begin at the mask `opens` and after each gap, and the position of each one's first state."""
    present = codes != MISSING
    begins = present & (opens | np.append(True, ~present[:-1])[: len(codes)])
    kept = codes if present.all() else codes[present]
    return Paths(labels, kept, np.append(np.flatnonzero(begins[present]), len(kept))), np.flatnonzero(begins)
