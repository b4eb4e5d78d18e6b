"""Kernel Tuner's cache file: a header, and a result on each line until the file is closed."""

import json
import math
import os
from collections.abc import Iterable, Mapping
from typing import Any, TextIO

from hone._errors import UsageError
from hone._results import COSTS, OWN_KEYS, Row
from hone._script.files import json_path, plain, replace_file
from hone._script.space import Space

MOST_CACHE_BYTES = 1 << 30


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _parse(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        # A run that was cut off has left it open, perhaps in the middle of a line.
        text = text.rstrip()
        for whole_lines in (text, text.rpartition("\n")[0].rstrip()):
            try:
                return json.loads(whole_lines.removesuffix(",") + "}}")
            except json.JSONDecodeError:
                continue
        raise error


def _sizes(problem_size: Any) -> list[Any]:
    sizes = plain(problem_size)
    sizes = sizes if isinstance(sizes, list) else [sizes]
    return sizes + [1] * (3 - len(sizes))


class Cache:
    """With no `device_name`, it is only read. As a context, it is open for `add`."""

    def __init__(
        self,
        name: str | os.PathLike[str],
        kernel_name: str,
        device_name: str | None,
        problem_size: Any,
        space: Space,
        objective: str,
    ) -> None:
        self.path, self._space = json_path(name), space
        self.header: dict[str, Any] = {
            "device_name": device_name,
            "kernel_name": kernel_name,
            "problem_size": "callable" if callable(problem_size) else plain(problem_size),
            "tune_params_keys": list(space.listed),
            "tune_params": plain(space.listed),
            "objective": objective,
        }
        self._entries: dict[str, Any] = {}
        self._file: TextIO | None = None
        try:
            if device_name is None or (self.path.exists() and self.path.stat().st_size > 0):
                self._read()
        except (OSError, ValueError, RecursionError) as error:
            raise UsageError(f"cache: {self.path}: {error}") from None

    def _read(self) -> None:
        if self.path.stat().st_size > MOST_CACHE_BYTES:
            raise ValueError(f"it is above the limit of {MOST_CACHE_BYTES} bytes")
        document = _parse(self.path.read_text(encoding="utf-8-sig"))
        entries = document.pop("cache", None) if isinstance(document, dict) else None
        if not isinstance(entries, dict) or not all(isinstance(e, dict) for e in entries.values()):
            raise ValueError("it is not a cache of Kernel Tuner's")
        for key in ("device_name", "kernel_name", "tune_params_keys"):
            if self.header[key] is not None and document.get(key) != self.header[key]:
                raise ValueError(f"its {key} is {document.get(key)!r}, not {self.header[key]!r}")
        own = self.header["problem_size"]
        if own != "callable" and _sizes(document.get("problem_size", own)) != _sizes(own):
            raise ValueError(f"its problem_size is {document['problem_size']}, not {own}")
        listed = document.get("tune_params")
        for name, values in self.header["tune_params"].items():
            if isinstance(listed, dict) and isinstance(listed.get(name), list):
                listed[name] += [value for value in values if value not in listed[name]]
        self.header, self._entries = self.header | document, entries

    def _key(self, config: Mapping[str, Any]) -> str:
        return ",".join(str(config[name]) for name in self._space.listed)

    def _trial(self, entry: dict[str, Any]) -> dict[str, Any]:
        """As hone._core takes it, but for its config."""
        trial = {own: entry[key] / 1000 for key, own in COSTS.items() if _is_number(entry.get(key))}
        trial["fingerprint"] = str(entry.get("fingerprint", ""))
        time = entry.get("time", "")
        if "__error__" in entry or not _is_number(time) or not 0 < time < math.inf:
            word = str(entry.get("__error__", time))
            kind = entry.get("error_kind", "compile" if "compil" in word.lower() else "launch")
            return trial | {"status": kind, "message": str(entry.get("error_message", word))}
        runs = entry.get("times")
        return trial | {
            "time_us": 1000 * time,
            "runs_us": [1000 * run for run in runs if _is_number(run)]
            if isinstance(runs, list)
            else [],
            "metrics": {
                key: float(value)
                for key, value in entry.items()
                if _is_number(value) and key not in OWN_KEYS and key not in self._space.listed
            },
        }

    def trial_of(self, config: dict[str, Any]) -> dict[str, Any]:
        key = self._key(config)
        if key not in self._entries:
            raise UsageError(
                f"cache: {self.path} has no result for {config}, so it cannot be simulated"
            )
        return self._trial(self._entries[key])

    def trials(self, observed: Iterable[str]) -> list[dict[str, Any]]:
        """Those that need not be made again. The answer or the time limit may have changed."""
        wanted, kept = set(observed), []
        for entry in self._entries.values():
            config, trial = self._space.find(entry), self._trial(entry)
            is_whole = "status" in trial or wanted <= trial["metrics"].keys()
            if config is not None and is_whole and trial.get("status") not in ("wrong", "timeout"):
                kept.append(trial | {"config": config})
        return kept

    def _text(self) -> str:
        """Without the braces that close it."""
        lines = (
            f"\n{json.dumps(key)}: {json.dumps(entry)}," for key, entry in self._entries.items()
        )
        return json.dumps(self.header)[:-1] + ',\n"cache": {' + "".join(lines)

    def __enter__(self) -> "Cache":
        try:
            replace_file(self.path, self._text())
            self._file = self.path.open("a", encoding="utf-8")
        except OSError as error:
            raise UsageError(f"cache: {self.path} cannot be written: {error.strerror}") from None
        return self

    def add(self, row: Row, trial: dict[str, Any]) -> None:
        key = self._key(row)
        entry, old = plain(row) | {"fingerprint": trial["fingerprint"]}, self._entries.get(key, {})
        is_new = (
            not old
            or not trial["reused"]
            or old.get("fingerprint") not in (None, trial["fingerprint"])
        )
        if not is_new:
            # It keeps its times, and its metrics are derived anew.
            entry = old | {name: value for name, value in entry.items() if name not in OWN_KEYS}
        self._entries[key] = entry
        if self._file and is_new:
            self._file.write(f"\n{json.dumps(key)}: {json.dumps(entry)},")
            self._file.flush()

    def __exit__(self, *_: object) -> None:
        if self._file:
            self._file.close()
        # Kernel Tuner takes a file for closed only if it ends in just this way.
        replace_file(self.path, self._text().removesuffix(",") + "}\n}")
