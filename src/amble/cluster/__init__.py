"""Counting on Dask. Workers run the same readers and builder on their parts, and the counts add up."""

from amble.base.errors import require_extra

require_extra("dask", "dask", "distributed")

from amble.cluster.counting import count, fit, train_text  # noqa: E402

__all__ = ["count", "fit", "train_text"]
