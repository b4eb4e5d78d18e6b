"""What `tune_kernel` and `run_kernel` both set up: the devices, and the kernel on them."""

import os
from typing import Any

from hone import _core
from hone._errors import UsageError
from hone._script.arguments import Arguments
from hone._script.source import Program
from hone._script.space import Space


def refuse_unsupported(platform: int, texmem_args: object, compiler: object) -> None:
    if platform:
        raise UsageError(
            "platform: hone numbers OpenCL's devices across all platforms; give device"
        )
    if texmem_args:
        raise UsageError(
            "texmem_args: hone binds no textures; pass a buffer, and read it with __ldg"
        )
    if compiler:
        raise UsageError("compiler: hone compiles with NVRTC, or with the OpenCL driver")


def choose_devices(
    backend: str, device: int | str | None, parallel: int | None
) -> list[dict[str, Any]]:
    """With `parallel`, others of the first one's model follow it."""
    if device is None:
        usual = os.environ.get("HONE_DEVICE", "")
        device = usual if usual.lower().startswith(backend) else backend
    try:
        first = _core.device(device if isinstance(device, str) else f"{backend}:{device}")
    except UsageError as error:
        raise UsageError(f"device: {error}") from None
    if first["backend"] != backend:
        raise UsageError(f"device: {first['id']} cannot run {backend} source")
    if not parallel:
        return [first]
    others = [own for own in _core.devices() if own == first | {"id": own["id"]} and own != first]
    return [first, *others][: None if parallel is True else parallel]


def describe_kernel(
    program: Program, arguments: Arguments, space: Space, backend: str
) -> dict[str, Any]:
    """As hone._core takes it."""

    def call(settings: dict[str, Any]) -> dict[str, Any]:
        config = space.restore(settings)
        launch = program.call(config)
        if backend == "opencl" and launch["shared_bytes"]:
            raise UsageError("smem_args: it is for CUDA; pass OpenCL a pyopencl.LocalMemory")
        return launch | {"passed": arguments.passed(config), "symbols": arguments.symbols}

    if backend == "opencl" and arguments.symbols:
        raise UsageError(
            "cmem_args: it is for CUDA; pass OpenCL a __constant pointer as an argument"
        )
    return {
        "name": program.name,
        "problem": {
            "problem_size": str(program.geometry),
            "sizes": arguments.digest(program.kernel_name),
        },
        "space": space.describe(),
        "arguments": [slot.describe() for slot in arguments.slots],
        "call": call,
    }
