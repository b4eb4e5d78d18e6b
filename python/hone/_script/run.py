"""`run_kernel`."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

from hone import _arrays, _core
from hone._errors import UsageError
from hone._script.arguments import Arguments
from hone._script.log import TrialLog
from hone._script.source import Divisors, Geometry, ProblemSize, Program, Source
from hone._script.space import Space
from hone._script.target import choose_devices, describe_kernel, refuse_unsupported
from hone.accuracy import Tunable


def run_kernel(
    kernel_name: str,
    kernel_source: Source,
    problem_size: ProblemSize,
    arguments: Sequence[Any],
    params: Mapping[str, Any],
    grid_div_x: Divisors = None,
    grid_div_y: Divisors = None,
    grid_div_z: Divisors = None,
    lang: str | None = None,
    device: int | str | None = None,
    platform: int = 0,
    smem_args: Mapping[str, Any] | None = None,
    cmem_args: Mapping[str, Any] | None = None,
    texmem_args: None = None,
    compiler: None = None,
    compiler_options: Sequence[str] | None = None,
    defines: Mapping[str, Any] | None = None,
    block_size_names: Sequence[str] | None = None,
    quiet: bool = False,
    log: int | None = None,
    *,
    without_macro: Sequence[str] = (),
    timeout: float | None = None,
) -> list[Any]:
    """Runs one config once, in a worker, and returns each argument as it is afterwards.

    The arrays that come back are new ones on the host. The arguments are those of `tune_kernel`.
    """
    refuse_unsupported(platform, texmem_args, compiler)
    if not isinstance(params, Mapping):
        raise UsageError(f"params: expected a dictionary, found {type(params).__name__}")
    space = Space({name: [value] for name, value in params.items()}, "params")
    geometry = Geometry(
        problem_size, (grid_div_x, grid_div_y, grid_div_z), block_size_names, space.listed
    )
    program = Program(
        kernel_name,
        kernel_source,
        geometry,
        compiler_options=compiler_options,
        defines=defines,
        without_macro=without_macro,
        smem_args=smem_args,
    )
    backend = program.backend(lang, space.default)
    given = Arguments(arguments, cmem_args, space)
    kernel = describe_kernel(program, given, space, backend)
    options = {
        "devices": choose_devices(backend, device, None)[0]["id"],
        "jobs": 1,
        "timeout": timeout,
    }
    with TrialLog(program.name, log, verbose=False) as lines:
        lines.write(f"running {kernel_name} with {space.default}")
        outputs = given.outputs(space.default, _core.run_once(kernel, options))

    results = []
    for argument, output in zip(arguments, outputs, strict=True):
        own = argument(space.default) if isinstance(argument, Tunable) else argument
        if output is not None and _arrays.library_of(own) == "torch":
            output = sys.modules["torch"].from_numpy(output).to(own.dtype)
        results.append(own if output is None else output)
    return results
