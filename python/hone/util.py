"""Helpers for results, under the names that Kernel Tuner's scripts import."""

import math
from collections.abc import Container, Iterable, Mapping
from typing import Any, TypeVar

from hone._errors import UsageError

__all__ = ["get_best_config", "get_config_string"]

_Row = TypeVar("_Row", bound=Mapping[str, Any])


def get_best_config(
    results: Iterable[_Row], objective: str = "time", objective_higher_is_better: bool = False
) -> _Row:
    """The best row that has not failed."""
    working = [row for row in results if "__error__" not in row and not math.isnan(row[objective])]
    if not working:
        raise UsageError(f"no result has a value for {objective!r}")
    return (max if objective_higher_is_better else min)(working, key=lambda row: row[objective])


def get_config_string(
    params: Mapping[str, Any],
    keys: Container[str] | None = None,
    units: Mapping[str, str] | None = None,
) -> str:
    """A row or a config on one line."""
    texts = {k: f"{v:.4g}" if isinstance(v, float) else str(v) for k, v in params.items()}
    shown = [key for key in texts if not keys or key in keys]
    return ", ".join(f"{key}={texts[key]}{(units or {}).get(key, '')}" for key in shown)
