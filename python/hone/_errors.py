"""hone's exceptions, which mirror those of C++, and its warnings."""

import sys
import warnings


class Error(RuntimeError):
    """The base of every exception that hone raises."""


class UsageError(Error, ValueError):
    """An argument is invalid, or asks for what hone cannot do. The message names it."""


class TraceError(Error):
    """A kernel broke a rule of the DSL."""


class CompileError(Error):
    """A device's compiler refused a kernel, or there is no compiler."""


class DeviceError(Error):
    """A driver call failed, or a kernel needs more than the device has."""


class WrongResult(Error):
    """An output differs from the reference by more than the tolerance."""


class NotTuned(Error):
    """There is no tuned config for this device and problem."""


class HoneWarning(UserWarning):
    """The category of hone's warnings."""


for _public in (*Error.__subclasses__(), Error, HoneWarning):
    _public.__module__ = "hone"


def warn(message: str) -> None:
    """Warns at the first caller outside hone."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "hone":
        level, frame = level + 1, frame.f_back
    warnings.warn(message, HoneWarning, stacklevel=level)
