"""What the benchmarks against PyTorch share."""

import ctypes
import statistics
import sys
from collections.abc import Callable, Sequence
from functools import partial

import torch

Run = Callable[[], object]
LIBRARY = ctypes.CDLL(sys.argv[1])
EVICTED = torch.zeros(512 << 20, dtype=torch.uint8, device="cuda").view(torch.float32)


def median_us(runs: Sequence[Run], rounds: int) -> list[float]:
    """The runs take turns. Reading 512 MB ahead of each empties the L2 cache and hides the host."""
    events = [torch.cuda.Event(enable_timing=True) for _ in range(2)]

    def once(run: Run) -> float:
        EVICTED.sum()
        events[0].record()
        run()
        events[1].record()
        events[1].synchronize()
        return 1000 * float(events[0].elapsed_time(events[1]))

    table = [[once(run) for run in runs] for _ in range(2 + rounds)]
    return [statistics.median(column[2:]) for column in zip(*table, strict=True)]


def hone(name: str, *arguments: torch.Tensor | int) -> Run:
    """A function of the library that the command line names."""
    values = [a if isinstance(a, int) else ctypes.c_void_p(a.data_ptr()) for a in arguments]
    return partial(getattr(LIBRARY, name), *values)
