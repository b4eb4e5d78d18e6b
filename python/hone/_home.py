"""Where the package's own files are, and the NVRTC that pip or conda has installed."""

import atexit
import os
import sys
from pathlib import Path

from hone import _core

FOLDER = Path(_core.__file__).resolve().parent
PROGRAM = FOLDER / "bin" / "hone"


def _nvrtc_folders() -> list[str]:
    folders = [
        Path(root, "nvidia", package, "lib")
        for package in ("cu13", "cuda_nvrtc")
        for root in sys.path
        if root
    ]
    folders.append(Path(sys.prefix, "lib"))
    return [str(folder.resolve()) for folder in folders if any(folder.glob("libnvrtc.so.*"))]


def set_up() -> None:
    _core.set_home(str(FOLDER))
    # The workers inherit it.
    given = os.environ.get("HONE_NVRTC_PATH", "").split(":")
    if folders := dict.fromkeys(filter(None, [*given, *_nvrtc_folders()])):
        os.environ["HONE_NVRTC_PATH"] = ":".join(folders)
    atexit.register(_core.end_work)
