"""Hardware counters."""

from collections.abc import Iterable

from hone._expressions import as_list
from hone.observers._base import Observer


class NCUObserver(Observer):
    """`metrics` has names as `ncu` takes them. Without any, a row gets hone's own counters."""

    def __init__(self, metrics: Iterable[str] | None = None, device: int = 0) -> None:
        super().__init__(as_list(metrics or "counters"))
