"""Plain calls of attention, the row operations and the patterns."""

import math

from hone import _arrays
from hone._arrays import Array
from hone._builtin import workloads
from hone._errors import UsageError
from hone._kernel import Kernel


def _shape(workload: str, name: str, array: Array) -> tuple[int, ...]:
    shape = tuple(getattr(array, "shape", ()))
    if not shape:
        raise UsageError(f"{workload}: '{name}' must be an array with an axis or more")
    return shape


def _along_rows(
    kernel: Kernel, x: Array, out: Array | None, *more: object, device: str | None
) -> Array:
    shape = _shape(kernel.name, "x", x)
    if len(shape) == 2 or out is not None:
        return kernel(out, x, *more, device=device)
    matrix = x.reshape(math.prod(shape[:-1]), shape[-1])
    return kernel(None, matrix, *more, device=device).reshape(shape)


def attention(
    query: Array,
    key: Array,
    value: Array,
    *,
    out: Array | None = None,
    causal: bool = False,
    scale: float | None = None,
    device: str | None = None,
) -> Array:
    """softmax(scale * query @ key.T) @ value, of arrays (batch, heads, tokens, dim).

    `key` and `value` may have fewer heads. With `causal`, the last query sees every key.
    """
    if scale is None:
        scale = max(_shape("attention", "query", query)[-1], 1) ** -0.5
    if not scale >= 0:
        raise UsageError(f"attention: the scale is {scale}, but may not be negative")
    return workloads.attention(out, query, key, value, scale, causal=bool(causal), device=device)


def softmax(x: Array, *, out: Array | None = None, device: str | None = None) -> Array:
    """Along the last axis. With `out`, both are matrices."""
    return _along_rows(workloads.softmax, x, out, device=device)


def rms_norm(
    x: Array,
    weight: Array,
    *,
    out: Array | None = None,
    eps: float = 1e-5,
    device: str | None = None,
) -> Array:
    """x / sqrt(mean(x**2) + eps) * weight, along the last axis. With `out`, x is a matrix."""
    return _along_rows(workloads.rms_norm, x, out, weight, eps, device=device)


def cross_entropy(
    x: Array, target: Array, *, out: Array | None = None, device: str | None = None
) -> Array:
    """The loss of each row of logits, as float32. `target` is int64, and a negative one gives 0."""
    return workloads.cross_entropy(out, x, target, device=device)


def scan(x: Array, *, out: Array | None = None, device: str | None = None) -> Array:
    """The sum of each element and all before it, in the type of x."""
    return workloads.scan(out, x, device=device)


def select_between(x: Array, low: float, high: float, *, device: str | None = None) -> Array:
    """The elements from `low` to `high`, in order. It waits for the device, to learn how many."""
    room = _arrays.empty(x, (math.prod(_shape("select_between", "x", x)),))
    out, count = workloads.select(room, None, x, low, high, device=device)
    return out[: int(count[0])]


def histogram(
    x: Array, bins: int = 256, *, out: Array | None = None, device: str | None = None
) -> Array:
    """How often each integer from 0 to `bins - 1` occurs, as int64."""
    return workloads.histogram(out, x, bins=bins, device=device)


def transpose(x: Array, *, out: Array | None = None, device: str | None = None) -> Array:
    """A matrix with its rows and columns swapped in memory."""
    return workloads.transpose(out, x, device=device)
