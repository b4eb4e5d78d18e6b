"""What differs between NumPy, PyTorch, CuPy and JAX. None but NumPy is ever imported here."""

import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hone._errors import UsageError

Array = Any
"""An array of any of these libraries, or of another that has DLPack."""

TYPE_NAMES = {
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "bf16": "bfloat16",
}
"""What every library calls each of hone's types."""


class Exported(NamedTuple):
    """An array as hone._core takes it."""

    data: object
    read_only: bool = False
    is_bf16: bool = False
    stream: int | None = None
    must_wait: bool = False


class Fresh(NamedTuple):
    """A JAX array that nobody else has seen yet, so that it may be written."""

    array: Array


def library_of(array: Array) -> str:
    for name, kind in (
        ("torch", "Tensor"),
        ("numpy", "ndarray"),
        ("cupy", "ndarray"),
        ("jax", "Array"),
    ):
        if name in sys.modules and isinstance(array, getattr(sys.modules[name], kind, ())):
            return name
    return ""


def check_tensor(tensor: Array) -> None:
    if tensor.is_neg():
        raise UsageError("it is a negated view; pass resolve_neg() of it")
    if tensor.requires_grad and sys.modules["torch"].is_grad_enabled():
        raise UsageError("it requires a gradient, which hone does not give; pass detach() of it")


def export(value: Array) -> Exported | int | float:
    if isinstance(value, Fresh):
        return Exported(value.array.block_until_ready(), must_wait=True)
    library = library_of(value)
    if library == "numpy":
        is_bf16 = value.dtype.kind == "V" and value.dtype.name == "bfloat16"
        data = value.view(np.uint16) if is_bf16 else value
        return Exported(data, not value.flags.writeable, is_bf16)
    if library == "torch":
        check_tensor(value)
        torch = sys.modules["torch"]
        stream = torch.cuda.current_stream(value.device).cuda_stream if value.is_cuda else None
        return Exported(torch.utils.dlpack.to_dlpack(value.detach()), stream=stream)
    if library == "cupy":
        with value.device:
            stream = sys.modules["cupy"].cuda.get_current_stream().ptr
            return Exported(value.__dlpack__(stream=-1), stream=stream)
    if library == "jax":
        if isinstance(value, sys.modules["jax"].core.Tracer):
            raise UsageError("it is being traced by JAX; call hone outside jit")
        return Exported(value.block_until_ready(), read_only=True, must_wait=True)
    if isinstance(value, np.generic) and isinstance(number := value.item(), int | float):
        return number
    if not hasattr(value, "__dlpack__"):
        raise UsageError(f"a {type(value).__name__} is neither a number nor an array")
    # DLPack makes it ready for CUDA's default stream.
    return Exported(value, stream=0, must_wait=True)


def empty(like: Array, shape: Sequence[int], type_name: str | None = None) -> Array:
    """A new array of the same library and device. Pass it through `finished` afterwards."""
    library = library_of(like)
    name = type_name and TYPE_NAMES[type_name]
    if library == "torch":
        return like.new_empty(shape, dtype=name and getattr(sys.modules["torch"], name))
    if library == "numpy":
        return np.empty(shape, name or like.dtype)
    if library == "cupy":
        with like.device:
            return sys.modules["cupy"].empty(shape, name or like.dtype)
    if library == "jax":
        export(like)
        return Fresh(sys.modules["jax"].numpy.zeros(shape, name or like.dtype, device=like.device))
    raise UsageError(f"hone cannot make an array like a {type(like).__name__}; pass the output")


def finished(array: Array) -> Array:
    return array.array if isinstance(array, Fresh) else array


def is_array(value: object) -> bool:
    return isinstance(value, np.ndarray) or (
        hasattr(value, "__dlpack__") and not isinstance(value, np.generic)
    )


def to_numpy(array: Array) -> NDArray[Any]:
    """On the host. PyTorch's bfloat16, which NumPy lacks, becomes float32."""
    library = library_of(array)
    if library == "torch":
        host = array.detach().cpu()
        array = (host.float() if is_bf16(host) else host).numpy(force=True)
    return np.asarray(array.get() if library == "cupy" else array)


def is_bf16(array: Array) -> bool:
    return str(getattr(array, "dtype", "")).endswith("bfloat16")
