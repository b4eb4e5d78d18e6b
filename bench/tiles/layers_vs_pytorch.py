"""Attention and the row operations against what PyTorch has, in one process and by one clock.

Usage: layers_vs_pytorch.py build/bench/libtile_layers.so PART...
The parts are attention, rows and local_attention. The last has its configs in
examples/tuned_configs, so give that as HONE_CONFIGS.
"""

import json
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import torch
from timing import Run, hone, median_us
from torch.nn import functional
from torch.nn.attention import SDPBackend, flex_attention, sdpa_kernel

Tensor: TypeAlias = torch.Tensor
Peer = Callable[[], Tensor]


def normal(*shape: int) -> Tensor:
    return torch.randn(shape, dtype=torch.bfloat16, device="cuda")


def problems(name: str) -> list[dict[str, Any]]:
    return list(json.loads(Path(__file__).with_name(name).read_text())["problems"])


def compare(title: str, peers: list[Peer], own: Run, out: Tensor) -> list[float]:
    """Prints a row, and returns each peer's time over hone's. A wrong result ends the program."""
    *theirs, mine = median_us([*peers, own], 21)
    expected = peers[0]().float()
    out.fill_(float("nan"))
    own()
    error = float((out.float() - expected).norm() / expected.norm())
    ratios = [time / mine for time in theirs]
    print(
        f"{title:36}",
        *(f"{time:8.1f}" for time in (*theirs, mine)),
        *(f"{ratio:6.3f}" for ratio in ratios),
        f"{error:8.1e}",
    )
    if not error < 1e-2:
        sys.exit("hone's result is not the peer's")
    return ratios


def summarise(peer: str, ratios: list[float]) -> None:
    print(
        f"{peer}: geometric mean {statistics.geometric_mean(ratios):.3f}, least {min(ratios):.3f}"
    )


def attention() -> None:
    def through(backend: SDPBackend, q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
        with sdpa_kernel(backend):
            return functional.scaled_dot_product_attention(
                q, k, v, is_causal=causal, enable_gqa=q.shape[1] != k.shape[1]
            )

    fields = ("batch", "heads", "kv_heads", "queries", "keys", "dim", "causal")
    print(*fields, "| µs of cuDNN, FlashAttention-2 and hone | speed-ups | error")
    table = []
    for case in problems("attention.json"):
        sizes = [case["problem"][field] for field in fields]
        batch, heads, kv_heads, queries, keys, dim, causal = sizes
        out, q = (normal(batch, heads, queries, dim) for _ in range(2))
        k, v = (normal(batch, kv_heads, keys, dim) for _ in range(2))
        backends = (SDPBackend.CUDNN_ATTENTION, SDPBackend.FLASH_ATTENTION)
        peers: list[Peer] = [partial(through, backend, q, k, v, causal) for backend in backends]
        own = hone("attention", out, q, k, v, *sizes)
        table.append(compare(" ".join(map(str, sizes)), peers, own, out))
    summarise("cuDNN", [row[0] for row in table])
    summarise("FlashAttention-2", [row[1] for row in table])


def local_attention() -> None:
    def capped(score: Tensor, _batch: Tensor, _head: Tensor, _i: Tensor, _j: Tensor) -> Tensor:
        return 50 * torch.tanh(score / 50)

    def sees(_batch: Tensor, _head: Tensor, query: Tensor, key: Tensor) -> Tensor:
        return (key <= query) & (key > query - 1024)

    print("batch heads tokens | µs of FlexAttention and hone | speed-up | error")
    flex = torch.compile(flex_attention.flex_attention, dynamic=False)
    for batch, heads, tokens in ((4, 16, 4096), (1, 16, 16384)):
        out, q, k, v = (normal(batch, heads, tokens, 128) for _ in range(4))
        mask = flex_attention.create_block_mask(sees, None, None, tokens, tokens)
        peer = partial(flex, q, k, v, score_mod=capped, block_mask=mask)
        own = hone("local_attention", out, q, k, v, batch, heads, tokens)
        compare(f"{batch} {heads} {tokens}", [peer], own, out)


def rows() -> None:
    operations: dict[str, Callable[..., Tensor]] = {
        "softmax": lambda x: torch.softmax(x, -1),
        "rms_norm": lambda x, weight: functional.rms_norm(x, weight.shape, weight, 1e-5),
        "cross_entropy": lambda x, target: functional.cross_entropy(x, target, reduction="none"),
    }
    print("operation rows cols | µs of PyTorch, torch.compile and hone | speed-ups | error")
    ratios = []
    for case in problems("rows.json"):
        name, count, cols = case["workload"], case["problem"]["rows"], case["problem"]["cols"]
        inputs = [normal(count, cols)]
        out = torch.empty_like(inputs[0])
        if name == "rms_norm":
            inputs.append(normal(cols))
        if name == "cross_entropy":
            inputs.append(torch.randint(cols, (count,), device="cuda"))
            out = torch.empty(count, device="cuda")
        torch.compiler.reset()
        forms = (operations[name], torch.compile(operations[name], dynamic=False))
        peers: list[Peer] = [partial(form, *inputs) for form in forms]
        own = hone(name, out, *inputs, count, cols)
        ratios.append(min(compare(f"{name} {count} {cols}", peers, own, out)))
    summarise("the better peer", ratios)


if __name__ == "__main__":
    cudnn = torch.backends.cudnn.version()
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, cuDNN {cudnn}")
    for part in sys.argv[2:]:
        {"attention": attention, "local_attention": local_attention, "rows": rows}[part]()
