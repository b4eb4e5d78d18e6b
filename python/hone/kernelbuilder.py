"""One config of a hand-written kernel as a function, as Kernel Tuner's scripts import it."""

from collections.abc import Mapping, Sequence
from typing import Any

from hone import _arrays
from hone._errors import UsageError
from hone._script.run import run_kernel
from hone._script.source import ProblemSize, Source

__all__ = ["PythonKernel"]


class PythonKernel:
    """Each call is a `run_kernel`, since the config is untested. `hone.saved` launches quickly.

    `inputs` says which of a call's arguments replace those given here, and `outputs` which arrays
    it returns, or for CuPy and PyTorch updates in place. The other keywords are those of
    `run_kernel`.
    """

    def __init__(
        self,
        kernel_name: str,
        kernel_string: Source,
        problem_size: ProblemSize,
        arguments: Sequence[Any],
        params: Mapping[str, Any] | None = None,
        inputs: Sequence[bool] | None = None,
        outputs: Sequence[bool] | None = None,
        *,
        verbose: bool = True,
        results_file: None = None,
        **options: Any,
    ) -> None:
        if results_file is not None:
            raise UsageError(
                "results_file: hone keeps winners in its tuned configs; use hone.saved"
            )
        self.params = dict(params or {})
        self._kernel = (kernel_name, kernel_string, problem_size)
        self._arguments, self._options = list(arguments), options
        self._inputs = inputs or [True] * len(arguments)
        self._outputs = outputs or [True] * len(arguments)

    def __call__(self, *arguments: Any) -> list[Any]:
        if len(arguments) != len(self._arguments):
            raise UsageError(
                f"{self._kernel[0]} takes {len(self._arguments)} arguments, not {len(arguments)}"
            )
        given = [
            new if is_input else old
            for new, old, is_input in zip(arguments, self._arguments, self._inputs, strict=True)
        ]
        self._arguments = run_kernel(*self._kernel, given, self.params, **self._options)
        returned = []
        for argument, result, is_output in zip(
            arguments, self._arguments, self._outputs, strict=True
        ):
            if is_output and _arrays.library_of(argument) == "cupy":
                argument.set(result)
            elif is_output and _arrays.library_of(argument) == "torch":
                argument.copy_(result)
            elif is_output and _arrays.is_array(argument):
                returned.append(result.copy())
        return returned
