"""Results and the machine as T4 files, under the names that Kernel Tuner's scripts import."""

import json
import os
import platform
from collections.abc import Iterable, Mapping
from importlib import metadata
from typing import Any

from hone import _core
from hone._results import OWN_KEYS
from hone._script.files import json_path, plain, replace_file

__all__ = ["store_metadata_file", "store_output_file"]

_INVALIDITIES = {"compile": "compile", "timeout": "timeout", "wrong": "correctness"}


def _t4_result(row: Mapping[str, Any], names: list[str], objective: str) -> dict[str, Any]:
    works = "__error__" not in row
    measured = [key for key in row if key not in OWN_KEYS and key not in names]
    return {
        "timestamp": row["timestamp"],
        "configuration": {name: row[name] for name in names},
        "times": {
            "compilation_time": row["compile_time"],
            "validation": row["verification_time"],
            "runtimes": row.get("times", []),
        },
        "invalidity": "correct" if works else _INVALIDITIES.get(row["error_kind"], "runtime"),
        "correctness": int(works),
        "measurements": [
            {"name": "time", "value": row["time" if works else "__error__"], "unit": "ms"},
            *({"name": key, "value": row[key], "unit": ""} for key in measured),
        ],
        "objectives": [objective],
    }


def store_output_file(
    output_filename: str | os.PathLike[str],
    results: Iterable[Mapping[str, Any]],
    tune_params: Iterable[str],
    objective: str = "time",
) -> None:
    names = list(tune_params)
    document = {
        "schema_version": "1.0.0",
        "metadata": {"timeunit": "milliseconds"},
        "results": [_t4_result(row, names, objective) for row in results],
    }
    replace_file(json_path(output_filename), json.dumps(plain(document), indent=1))


def store_metadata_file(metadata_filename: str | os.PathLike[str]) -> None:
    packages = sorted(f"{package.name}=={package.version}" for package in metadata.distributions())
    document = {
        "schema_version": "1.0.0",
        "metadata": {
            "hardware": {"system": platform.platform(), "devices": _core.devices()},
            "environment": {"python": platform.python_version(), "requirements": packages},
        },
    }
    replace_file(json_path(metadata_filename), json.dumps(document, indent=1))
