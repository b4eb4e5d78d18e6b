"""The examples' tile kernels against Triton and cuBLASLt, in one process and by one clock.

Usage: HONE_CONFIGS=examples/tuned_configs examples_vs_peers.py build/bench/libtile_examples.so
"""

import sys
from collections.abc import Sequence
from functools import partial
from itertools import product

import torch
import triton
import triton.language as tl
from timing import Run, hone, median_us


def compare(title: str, peers: Sequence[Run], own: Run, out: torch.Tensor, share: float) -> bool:
    """Times the fastest of the peers beside hone. All of them write `out`."""
    times = median_us(peers, 5)
    peer = peers[times.index(min(times))]
    peer_us, own_us = median_us([peer, own], 41)
    peer()
    expected = out.double().clone()
    out.fill_(float("nan"))
    match = "exact" if own() else "inexact"
    agrees = bool((out.double() - expected).norm() <= share * expected.norm())
    verdict = "" if agrees else "  WRONG"
    print(f"{title:44} {peer_us:9.1f} {own_us:9.1f} {peer_us / own_us:8.3f}  {match}{verdict}")
    return agrees


@triton.jit  # type: ignore[misc]
def norm_rows(
    y: tl.tensor, residual: tl.tensor, x: tl.tensor, w: tl.tensor, cols: tl.constexpr
) -> None:
    j = tl.arange(0, cols)
    at = tl.program_id(0) * cols + j
    h = tl.load(x + at).to(tl.float32) + tl.load(residual + at).to(tl.float32)
    tl.store(residual + at, h.to(tl.bfloat16))
    scale = tl.rsqrt(tl.sum(h * h) / cols + 1e-5)
    tl.store(y + at, (h * scale * tl.load(w + j).to(tl.float32)).to(tl.bfloat16))


@triton.jit  # type: ignore[misc]
def softmax_rows(y: tl.tensor, x: tl.tensor, cols: tl.constexpr) -> None:
    at = tl.program_id(0) * cols + tl.arange(0, cols)
    value = tl.load(x + at)
    weight = tl.exp(value - tl.max(value))
    tl.store(y + at, weight / tl.sum(weight))


@triton.jit  # type: ignore[misc]
def flip(y: tl.tensor, x: tl.tensor, n: int, high: tl.constexpr, wide: tl.constexpr) -> None:
    i = tl.program_id(1) * high + tl.arange(0, high)[:, None]
    j = tl.program_id(0) * wide + tl.arange(0, wide)[None, :]
    tl.store(y + j * n + i, tl.load(x + i * n + j))


@triton.jit  # type: ignore[misc]
def heat_step(out: tl.tensor, u: tl.tensor, n: int, high: tl.constexpr, wide: tl.constexpr) -> None:
    z = tl.program_id(2)
    y = tl.program_id(1) * high + tl.arange(0, high)[:, None]
    x = tl.program_id(0) * wide + tl.arange(0, wide)[None, :]
    at = (z * n + y) * n + x
    around = tl.load(u + at - n * n, z > 0, 0.0) + tl.load(u + at + n * n, z < n - 1, 0.0)
    around += tl.load(u + at - n, y > 0, 0.0) + tl.load(u + at + n, y < n - 1, 0.0)
    around += tl.load(u + at - 1, x > 0, 0.0) + tl.load(u + at + 1, x < n - 1, 0.0)
    own = tl.load(u + at)
    tl.store(out + at, own + 0.125 * (around - 6.0 * own))


def uniform(dtype: torch.dtype, *shape: int) -> torch.Tensor:
    return torch.empty(shape, dtype=dtype, device="cuda").uniform_(-1, 1)


def linear_gelu(n: int = 4096) -> bool:
    y, x, w = (uniform(torch.bfloat16, n, n) for _ in range(3))
    bias = uniform(torch.bfloat16, n)
    # PyTorch hands this to cuBLASLt, with the epilogue GELU_BIAS.
    peer = partial(torch._addmm_activation, bias, x, w.T, use_gelu=True, out=y)
    own = hone("linear_gelu", y, x, w, bias, n, n, n)
    return compare("bias and GELU, 4096^3, bf16: cuBLASLt", [peer], own, y, 5e-3)


def rms_norm(rows: int = 16384, cols: int = 4096) -> bool:
    y, residual = (uniform(torch.bfloat16, rows, cols) for _ in range(2))
    # Once the residual is large, a further x changes the result little.
    x, w = uniform(torch.bfloat16, rows, cols) / 64, uniform(torch.bfloat16, cols)
    peers = [
        partial(norm_rows[(rows,)], y, residual, x, w, cols, num_warps=n) for n in (2, 4, 8, 16)
    ]
    own = hone("rms_norm", y, residual, x, w, rows, cols)
    return compare("RMSNorm, 16384 x 4096, bf16: Triton", peers, own, y, 2e-2)


def softmax(rows: int = 16384, cols: int = 4096) -> bool:
    y, x = (uniform(torch.float32, rows, cols) for _ in range(2))
    peers = [partial(softmax_rows[(rows,)], y, x, cols, num_warps=n) for n in (4, 8, 16)]
    own = hone("softmax", y, x, rows, cols)
    return compare("softmax, 16384 x 4096, f32: Triton", peers, own, y, 1e-5)


def transpose(n: int = 8192) -> bool:
    y, x = (uniform(torch.float32, n, n) for _ in range(2))
    peers = [
        partial(flip[(n // wide, n // high)], y, x, n, high, wide, num_warps=warps)
        for (high, wide), warps in product([(32, 32), (64, 64), (128, 32), (128, 64)], (4, 8))
    ]
    return compare("transpose, 8192^2, f32: Triton", peers, hone("transpose", y, x, n, n), y, 0)


def heat(n: int = 512) -> bool:
    out, u = (uniform(torch.float64, n, n, n) for _ in range(2))
    peers = [
        partial(heat_step[(n // wide, n // high, n)], out, u, n, high, wide, num_warps=warps)
        for (high, wide), warps in product([(1, 512), (2, 256), (4, 128), (8, 128)], (4, 8))
    ]
    return compare(
        "7-point stencil, 512^3, f64: Triton", peers, hone("heat", out, u, n), out, 1e-14
    )


def main() -> int:
    print(
        f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, Triton {triton.__version__}"
    )
    print(f"{'case':44} {'peer µs':>9} {'hone µs':>9} {'speed-up':>8}  match")
    agreed = [case() for case in (linear_gelu, rms_norm, softmax, transpose, heat)]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
