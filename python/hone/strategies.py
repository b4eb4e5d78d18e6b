"""Kernel Tuner's strategies as attributes, for scripts that pass a module and not its name."""

from hone._script.search import STAND_INS


def __getattr__(name: str) -> str:
    if name not in STAND_INS:
        raise AttributeError(f"there is no strategy {name!r}; valid names: {', '.join(STAND_INS)}")
    return name
