"""Kernel Tuner's observers, as hone's own. With one, `tune_kernel` observes every config."""

from hone.observers._base import Observer
from hone.observers.ncu import NCUObserver
from hone.observers.nvml import NVMLObserver
from hone.observers.register import RegisterObserver

__all__ = ["NCUObserver", "NVMLObserver", "Observer", "RegisterObserver"]
