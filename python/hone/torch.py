"""Kernels as PyTorch's custom operators, which torch.compile keeps in its graph."""

from collections.abc import Callable, Mapping
from typing import Any

import torch

import hone

__all__ = ["custom_op", "gemm", "gemv"]


def custom_op(
    name: str,
    kernel: hone.Kernel,
    fields: Mapping[str, Any] | Callable[..., Mapping[str, Any]] | None = None,
) -> Callable[..., None]:
    """Registers a kernel as the operator `name`, such as "mine::rms_norm".

    The operator takes the kernel's arguments, writes its outputs in place, and returns nothing.
    `fields` are the keywords of each call, or a function from its arguments to those.
    """
    if "::" not in name:
        raise hone.UsageError(f"name: expected NAMESPACE::NAME, found {name!r}")
    tags = fields if isinstance(fields, Mapping) else {}
    forms = {
        tuple(
            ("Tensor" if is_array else "float" if "f" in type_name else "SymInt", is_written)
            for type_name, is_array, is_written in parameters
        )
        for own, parameters in kernel._core.signatures()
        if all(str(tags.get(tag, value)) == str(value) for tag, value in own.items())
    }
    if len(forms) != 1:
        raise hone.UsageError(
            f"{kernel.name}: 'fields' must hold tags that leave one list of arguments"
        )
    (form,) = forms
    schema = ", ".join(
        f"{kind}(a{i}!) arg{i}" if is_written else f"{kind} arg{i}"
        for i, (kind, is_written) in enumerate(form)
    )

    def launch(*arguments: Any) -> None:
        kernel(*arguments, **(fields(*arguments) if callable(fields) else tags))

    written = [f"arg{i}" for i, (_, is_written) in enumerate(form) if is_written]
    operator = torch.library.custom_op(
        name, launch, mutates_args=written, schema=f"({schema}) -> ()"
    )

    def call(*arguments: Any) -> None:
        # PyTorch would let the gradient flow on as if the outputs had not been written.
        for i, argument in enumerate(arguments):
            if torch.is_grad_enabled() and getattr(argument, "requires_grad", False):
                raise hone.UsageError(
                    f"{name}: argument {i + 1} requires a gradient, which it does not give"
                )
        operator(*arguments)

    return call


def _gemv(a: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
    return hone.gemv(a, x)


def _gemm(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return hone.gemm(a, b)


gemv = torch.library.custom_op("hone::gemv", _gemv, mutates_args=())
"""a @ x, as a new tensor."""
gemv.register_fake(lambda a, x: a.new_empty(a.shape[:1]))

gemm = torch.library.custom_op("hone::gemm", _gemm, mutates_args=())
"""a @ b, as a new tensor."""
gemm.register_fake(
    lambda a, b: a.new_empty((*(a.shape[:-2] or b.shape[:-2]), a.shape[-2], b.shape[-1]))
)
