"""What a launch from Python costs the host: hone.gemv on PyTorch's tensors, beside Triton's."""

import statistics
import time
from collections.abc import Callable

import torch
import triton
import triton.language as tl

import hone

ROWS, COLS, CALLS = 64, 64, 500


@triton.jit  # type: ignore[misc]
def gemv(y: tl.tensor, a: tl.tensor, x: tl.tensor, cols: tl.tensor, block: tl.constexpr) -> None:
    row, j = tl.program_id(0), tl.arange(0, block)
    terms = tl.load(a + row * cols + j, j < cols, 0) * tl.load(x + j, j < cols, 0)
    tl.store(y + row, tl.sum(terms))


def host_us(launch: Callable[[], object]) -> float:
    """The calls are too few to fill the driver's queue."""
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(CALLS):
        launch()
    return 1e6 * (time.perf_counter() - start) / CALLS


def main() -> None:
    a, x, y = (torch.rand(shape, device="cuda") for shape in ((ROWS, COLS), (COLS,), (ROWS,)))
    launches: dict[str, Callable[[], object]] = {
        "Triton": lambda: gemv[(ROWS,)](y, a, x, COLS, COLS),
        "hone.gemv(a, x, y)": lambda: hone.gemv(a, x, y),
        "hone.gemv(a, x), which allocates": lambda: hone.gemv(a, x),
        "torch.mv(a, x, out=y)": lambda: torch.mv(a, x, out=y),
    }
    for launch in launches.values():
        y.zero_()
        result = launch()
        torch.testing.assert_close(result if isinstance(result, torch.Tensor) else y, a @ x)
    rounds = [[host_us(launch) for launch in launches.values()] for _ in range(41)]
    medians = [statistics.median(column) for column in zip(*rounds, strict=True)]
    for title, own in zip(launches, medians, strict=True):
        print(f"{title:34} {own:6.2f} µs  {own / medians[0]:.2f} times Triton's")


if __name__ == "__main__":
    main()
