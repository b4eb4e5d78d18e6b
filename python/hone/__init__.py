"""Tunes and launches GPU kernels. docs/python.md is the manual."""

from hone import _home, accuracy, observers, strategies, util
from hone._builtin import gemm, gemv, prp, tsp, ttm, workloads
from hone._core import devices
from hone._errors import (
    CompileError,
    DeviceError,
    Error,
    HoneWarning,
    NotTuned,
    TraceError,
    UsageError,
    WrongResult,
)
from hone._kernel import Choice, Kernel, Library, load, saved
from hone._results import Report, Results
from hone._script.run import run_kernel
from hone._script.tune import tune_kernel
from hone._tensors import (
    attention,
    cross_entropy,
    histogram,
    rms_norm,
    scan,
    select_between,
    softmax,
    transpose,
)

__all__ = [
    "Choice",
    "CompileError",
    "DeviceError",
    "Error",
    "HoneWarning",
    "Kernel",
    "Library",
    "NotTuned",
    "Report",
    "Results",
    "TraceError",
    "UsageError",
    "WrongResult",
    "accuracy",
    "attention",
    "cross_entropy",
    "devices",
    "gemm",
    "gemv",
    "histogram",
    "load",
    "observers",
    "prp",
    "rms_norm",
    "run_kernel",
    "saved",
    "scan",
    "select_between",
    "softmax",
    "strategies",
    "transpose",
    "tsp",
    "ttm",
    "tune_kernel",
    "util",
    "workloads",
]

_home.set_up()
