"""Plain calls of the workloads that come with hone."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hone import _arrays, _core
from hone._arrays import Array
from hone._errors import UsageError
from hone._kernel import Library, PathLike, path_text

workloads = Library(_core.built_in())
"""Each built-in workload with the arguments that it has in C++, also to tune or configure it."""


def _shape(workload: str, name: str, array: Array, ranks: tuple[int, ...]) -> tuple[int, ...]:
    shape: tuple[int, ...] = getattr(array, "shape", ())
    if len(shape) not in ranks:
        raise UsageError(f"{workload}: '{name}' must be a matrix")
    return shape


def gemv(
    a: Array,
    x: Array,
    y: Array | None = None,
    *,
    alpha: float = 1,
    beta: float = 0,
    device: str | None = None,
) -> Array:
    """y = alpha * a @ x + beta * y. `a` may be a transposed view, or a block of a matrix."""
    if y is None:
        if beta != 0:
            raise UsageError("gemv: with a beta, 'y' must be given")
        y = _arrays.empty(a, (_shape("gemv", "a", a, (2,))[0],))
    if alpha == 1 and beta == 0:
        _core.gemv(workloads.gemv._core, y, a, x, None, None, device)
    else:
        _core.gemv(workloads.scaled_gemv._core, y, a, x, alpha, beta, device)
    return _arrays.finished(y)


def gemm(
    a: Array,
    b: Array,
    c: Array | None = None,
    *,
    alpha: float = 1,
    beta: float = 0,
    device: str | None = None,
) -> Array:
    """c = alpha * a @ b + beta * c, with any strides. Each may have a batch as its first axis."""
    if c is None:
        if beta != 0:
            raise UsageError("gemm: with a beta, 'c' must be given")
        left, right = _shape("gemm", "a", a, (2, 3)), _shape("gemm", "b", b, (2, 3))
        c = _arrays.empty(a, (*(left[:-2] or right[:-2]), left[-2], right[-1]))
    _core.gemm(workloads.gemm._core, c, a, b, alpha, beta, device)
    return _arrays.finished(c)


def _integers(what: str, array: Array, dtype: type[np.signedinteger[Any]]) -> NDArray[Any]:
    given = _arrays.to_numpy(array)
    result = np.ascontiguousarray(given, dtype) if given.dtype.kind in "iu" else None
    if result is None or not np.array_equal(result, given):
        raise UsageError(f"{what} must hold integers that fit {np.dtype(dtype)}")
    return result


def ttm(
    indices: Array,
    values: Array,
    u: Array,
    mode: int,
    *,
    sizes: Sequence[int] | None = None,
    device: str | None = None,
) -> tuple[NDArray[np.int32], NDArray[Any]]:
    """A sparse tensor times the matrix `u`, along one mode, from the host's memory.

    `indices` has a row for each of `values`. Returns a row of coordinates in the other modes for
    each fibre that is not empty, and that fibre's row of the product.
    """
    indices = _integers("ttm: 'indices'", indices, np.int32)
    values, u = (np.ascontiguousarray(_arrays.to_numpy(array)) for array in (values, u))
    if indices.ndim != 2 or values.shape != indices.shape[:1]:
        raise UsageError("ttm: 'indices' must have a row for each of 'values'")
    if values.dtype not in (np.float32, np.float64):
        raise UsageError(f"ttm: 'values' holds {values.dtype}, not float32 or float64")
    rows, rank = _shape("ttm", "u", u, (2,))
    if sizes is None:
        largest = indices.max(axis=0, initial=0)
        sizes = [rows if i == mode else int(index) + 1 for i, index in enumerate(largest)]
    sort = _core.fibres_f32 if values.dtype == np.float32 else _core.fibres_f64
    problem, *integers, summed = sort(list(sizes), indices, values, mode, rank)
    coordinates, starts, within = (np.frombuffer(data, np.int32) for data in integers)
    y = np.empty((problem["fibres"], rank), values.dtype)
    workloads.ttm(y, starts, within, np.frombuffer(summed, y.dtype), u, device=device, **problem)
    return coordinates.reshape(len(y), len(sizes) - 1).copy(), y


class Tour(NamedTuple):
    cost: int
    cities: list[int]


def tsp(weights: Array, *, device: str | None = None) -> Tour | None:
    """The shortest tour through 2 to 20 cities, or None if there is none.

    `weights[i, j]` is the integer cost from i to j. The largest int64 means that there is no edge.
    """
    weights = _integers("tsp: 'weights'", weights, np.int64)
    if weights.ndim != 2 or weights.shape[0] != weights.shape[1]:
        raise UsageError("tsp: 'weights' must be a square matrix")
    tour = _core.tsp(weights, device or "")
    return Tour(*tour) if tour else None


class PrpResult(NamedTuple):
    probable_prime: bool | None
    iteration: int
    res64: int


def prp(
    exponent: int,
    *,
    iterations: int | None = None,
    checkpoint: PathLike | None = None,
    device: str | None = None,
) -> PrpResult:
    """Tests whether 2**exponent - 1 is a probable prime. A checkpoint is resumed if it exists."""
    return PrpResult(*_core.prp(exponent, iterations, path_text(checkpoint) or "", device or ""))
