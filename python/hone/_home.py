"""Where the package's own files are, and the NVRTC that pip or conda has installed."""

import atexit
import os
import sys
from pathlib import Path

from hone import _core

FOLDER = Path(_core.__file__).resolve().parent
PROGRAM = FOLDER / "bin" / "hone"


def _installed_nvrtc() -> Path | None:
    folders = [
        Path(root, "nvidia", package, "lib")
        for package in ("cu13", "cuda_nvrtc")
        for root in sys.path
        if root
    ]
    folders.append(Path(sys.prefix, "lib"))
    libraries = (folder / f"libnvrtc.so.{major}" for folder in folders for major in (13, 12))
    return next((library.resolve() for library in libraries if library.exists()), None)


def set_up() -> None:
    _core.set_home(str(FOLDER))
    # The workers inherit it.
    if not os.environ.get("HONE_NVRTC") and (nvrtc := _installed_nvrtc()):
        os.environ["HONE_NVRTC"] = str(nvrtc)
    atexit.register(_core.end_work)
