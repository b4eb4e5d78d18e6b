"""Follows one tuning: it keeps the rows, shows the progress, and sums up."""

import os
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from hone._errors import UsageError
from hone._expressions import function_of
from hone._results import COSTS, OWN_KEYS, Results, Row, line_of, row_of

if TYPE_CHECKING:
    from hone._kernel import Kernel

Metrics = Mapping[str, str | Callable[[dict[str, Any]], float]]
Trial = dict[str, Any]
Objectives = Mapping[str, bool]
"""One or two metrics, each with whether it is maximised."""


def own_name(metric: str) -> str:
    """A row's time is in milliseconds, and the tuner's in microseconds."""
    return "time_us" if metric == "time" else metric


class Recorder:
    """`restore` turns a config's values into the caller's own. `on_row` is told of each trial."""

    def __init__(
        self,
        name: str,
        metrics: Metrics | None,
        objectives: Objectives,
        *,
        quiet: bool,
        restore: Callable[[dict[str, Any]], dict[str, Any]] = dict,
        on_row: Callable[[Row, Trial], None] | None = None,
    ) -> None:
        if not isinstance(metrics or {}, Mapping):
            raise UsageError("metrics: expected a dictionary of names and functions or expressions")
        self._metrics = {key: self._metric(key, given) for key, given in (metrics or {}).items()}
        self._objectives = {name: bool(maximize) for name, maximize in objectives.items()}
        self._name, self._quiet, self._restore, self._on_row = name, quiet, restore, on_row
        self._rows: dict[str, Row] = {}
        self._costs = dict.fromkeys(COSTS, 0.0)
        self._bar: Any = None
        self._start = time.perf_counter()

    def __enter__(self) -> "Recorder":
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def options(self) -> dict[str, Any]:
        """Its part of the options of hone._core."""
        own = {own_name(name): maximize for name, maximize in self._objectives.items()}
        (objective, maximize), *others = own.items()
        is_plain = bool(others) or (objective == "time_us" and not maximize)
        return {
            "metrics": self._metrics,
            "objective": None if is_plain else objective,
            "maximize": maximize,
            "pareto": own if others else None,
            "on_trial": self._take,
            "progress": None if self._quiet else self._show,
        }

    def _metric(self, name: str, given: object) -> Callable[[Trial], float]:
        if name in OWN_KEYS or not (isinstance(given, str) or callable(given)):
            raise UsageError(f"metrics: {name!r} needs a name of its own, and a function or text")
        function = function_of(f"metrics[{name!r}]", given)

        def value(trial: Trial) -> float:
            result = function(row_of(trial, self._restore(trial["config"])) | trial["metrics"])
            if not hasattr(result, "__float__"):
                raise UsageError(f"metrics: {name!r} gives {result!r}, which is not a number")
            return float(result)

        return value

    def _take(self, trial: Trial) -> None:
        row = row_of(trial, self._restore(trial["config"]))
        key = repr(trial["config"])
        if not trial["reused"] and key not in self._rows:
            for cost in COSTS:
                self._costs[cost] += row[cost]
        self._rows[key] = row
        if self._on_row:
            self._on_row(row, trial)

    def _show(self, tried: int, failed: int, total: int | None, best_us: float | None) -> None:
        if self._bar is None:
            from tqdm.auto import tqdm  # It is slow to import.

            # It shows on a terminal and in a notebook.
            self._bar = tqdm(desc=self._name, unit=" configs", initial=tried - 1, disable=None)
        self._bar.total = total
        best = "none" if best_us is None else f"{best_us:.1f} µs"
        self._bar.set_postfix_str(f"best {best}, {failed} failed", refresh=False)
        self._bar.update(tried - self._bar.n)

    def _final_row(self, measured: dict[str, Any]) -> Row:
        # The final may have invited a config that the search has not tried.
        final = {"status": "ok", "started": 0, **dict.fromkeys(COSTS.values(), 0.0), **measured}
        row = row_of(final | {"runs_us": []}, self._restore(measured["config"]))
        tried = self._rows.setdefault(repr(measured["config"]), Row(row))
        return Row(row | {key: tried[key] for key in (*COSTS, "timestamp")})

    def conclude(
        self, outcome: dict[str, Any], winner: "Kernel | None" = None
    ) -> tuple[Results, dict[str, Any]]:
        """The results, and what Kernel Tuner calls the environment."""
        env: dict[str, Any] = {f"total_{key}": value for key, value in self._costs.items()}
        env["total_strategy_time"] = 1000 * outcome.get("search_s", 0)
        env["total_time"] = 1000 * (time.perf_counter() - self._start)
        for key in ("evaluated", "reused", "failed", "reference", "compared", "saved", "journal"):
            if key in outcome:
                env[key] = outcome[key]
        if best := outcome["best"]:
            env["best_config"] = row = self._final_row(best)
            if not self._quiet:
                print(f"best by {next(iter(self._objectives))}: {line_of(row)}")
        if len(self._objectives) > 1:
            env["front"] = [self._final_row(point) for point in outcome["front"]]
        recorded_in = [os.path.abspath(outcome["journal"])] if outcome["journal"] else []
        if recorded_in and "tuning" in outcome:
            recorded_in += ["--tuning", outcome["tuning"]]
        return Results(self._rows.values(), recorded_in, winner), env
