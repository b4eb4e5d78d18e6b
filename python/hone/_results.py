"""A tuning's results, as rows in Kernel Tuner's form, and its report."""

import html
import math
import os
import subprocess
import tempfile
from collections.abc import Iterable
from datetime import datetime, timezone
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hone._errors import Error, UsageError
from hone._home import PROGRAM
from hone.util import get_config_string

if TYPE_CHECKING:
    from hone._kernel import Kernel

COSTS = {
    "compile_time": "compile_s",
    "verification_time": "verify_s",
    "benchmark_time": "measure_s",
}
"""A row's keys in milliseconds, and the same in a trial's seconds."""

OWN_KEYS = frozenset(
    {"time", "times", "timestamp", "strategy_time", "framework_time", "fingerprint", *COSTS}
    | {"__error__", "error_kind", "error_message"}
)
"""What no parameter or metric may be called."""


class Row(dict[str, Any]):
    """One config's result. A failure has no time, and asking for it gives infinity."""

    def __missing__(self, key: str) -> float:
        if key == "time":
            return math.inf
        raise KeyError(key)


def row_of(trial: dict[str, Any], config: dict[str, Any]) -> Row:
    row = Row(config)
    if trial["status"] == "ok":
        row["time"] = trial["time_us"] / 1000
        row["times"] = [run / 1000 for run in trial["runs_us"]] or [row["time"]]
        row.update(item for item in trial["metrics"].items() if item[0] != "time_us")
    else:
        failed = "Compilation" if trial["status"] == "compile" else "Runtime"
        row["__error__"] = f"{failed}FailedConfig"
        row.update(error_kind=trial["status"], error_message=trial["message"])
    row.update((key, 1000 * trial[own]) for key, own in COSTS.items())
    row.update(strategy_time=0.0, framework_time=0.0)
    started = trial["started"] or datetime.now().timestamp()
    row["timestamp"] = str(datetime.fromtimestamp(started, timezone.utc))
    return row


def line_of(row: Row) -> str:
    """Its config, its time and its metrics."""
    shown = [key for key in row if key == "time" or key not in OWN_KEYS]
    return get_config_string(row, shown, {"time": "ms"})


class Report:
    """One self-contained HTML page. A notebook shows it."""

    def __init__(self, page: str) -> None:
        self.html = page

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        return (
            '<iframe sandbox="allow-scripts" style="width: 100%; height: 900px; border: 0" '
            f'srcdoc="{html.escape(self.html)}"></iframe>'
        )


class Results(list[Row]):
    """A row for each config that was tried. `pandas.DataFrame` and `json.dump` take it as it is."""

    def __init__(
        self,
        rows: Iterable[Row] = (),
        recorded_in: Iterable[str] = (),
        winner: "Kernel | None" = None,
    ) -> None:
        super().__init__(rows)
        self._recorded_in = list(recorded_in)
        self._winner = winner

    def __reduce__(self) -> tuple[Any, ...]:
        return Results, (list(self), self._recorded_in)

    @property
    def kernel(self) -> "Kernel":
        """What launches the saved winner."""
        if self._winner is None:
            raise UsageError("these results have no saved winner at hand; hone.saved finds one")
        return self._winner

    def report(self) -> Report:
        if not self._recorded_in:
            raise UsageError("there is no report, since no journal was kept")
        with tempfile.TemporaryDirectory() as folder:
            page = Path(folder, "report.html")
            command = [str(PROGRAM), "report", *self._recorded_in, "--output", str(page)]
            run = subprocess.run(command, capture_output=True, text=True, errors="replace")
            if run.returncode != 0:
                raise Error(run.stderr.strip())
            return Report(page.read_text(encoding="utf-8"))
