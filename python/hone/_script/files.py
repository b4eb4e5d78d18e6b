"""Writing the JSON files that a script asks for."""

import math
import os
from pathlib import Path
from typing import Any

import numpy as np


def json_path(name: str | os.PathLike[str]) -> Path:
    text = os.fspath(name)
    return Path(text if text.lower().endswith(".json") else text + ".json")


def plain(value: Any) -> Any:
    """With nothing but what JSON has. A number that is not finite becomes None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if value is None or isinstance(value, str | int | float) else str(value)


def replace_file(path: Path, text: str) -> None:
    """A reader sees the old text or the new."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    new = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        new.write_text(text, encoding="utf-8")
        new.replace(path)
    finally:
        new.unlink(missing_ok=True)
