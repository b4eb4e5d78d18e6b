"""`tune_kernel`."""

import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from hone import _core
from hone._errors import Error, UsageError, warn
from hone._kernel import PathLike, path_text, saved
from hone._recorder import Metrics, Recorder, Trial
from hone._results import COSTS, Results, Row
from hone._script.arguments import Arguments
from hone._script.cache import Cache
from hone._script.checks import Answer, Checks
from hone._script.log import TrialLog
from hone._script.search import objectives_of, search_options
from hone._script.source import Divisors, Geometry, ProblemSize, Program, Source
from hone._script.space import Restrictions, Space
from hone._script.target import choose_devices, describe_kernel, refuse_unsupported
from hone.accuracy import AccuracyObserver
from hone.observers import Observer

_SIMULATED_MAX_BLOCK = 1024
_CLOCK_PARAMETERS = {"nvml_gr_clock", "nvml_mem_clock", "nvml_pwr_limit", "tegra_gr_clock"}


def _limit_block(space: Space, geometry: Geometry, most: int) -> None:
    space.require(
        f"a block has at most {most} threads",
        geometry.names,
        lambda config: math.prod(geometry.block(config)) <= most,
    )


def _simulate(space: Space, cache: Cache, options: dict[str, Any]) -> dict[str, Any]:
    """Its clock runs by what the recorded trials cost."""
    seconds = 0.0

    def result_of(config: dict[str, Any]) -> Trial:
        nonlocal seconds
        trial = cache.trial_of(space.restore(config))
        seconds += sum(trial.get(cost, 0) for cost in COSTS.values())
        return trial

    limit = options["time"] or math.inf
    best = _core.simulate(
        space.describe(), result_of, options | {"is_over": lambda: seconds >= limit}
    )
    return {"best": best, "journal": str(cache.path), "simulated_time": 1000 * seconds}


def tune_kernel(
    kernel_name: str,
    kernel_source: Source,
    problem_size: ProblemSize,
    arguments: Sequence[Any],
    tune_params: Mapping[str, Iterable[Any]],
    grid_div_x: Divisors = None,
    grid_div_y: Divisors = None,
    grid_div_z: Divisors = None,
    restrictions: Restrictions = None,
    answer: Answer = None,
    atol: float = 1e-6,
    verify: Callable[..., Any] | None = None,
    verbose: bool = False,
    lang: str | None = None,
    device: int | str | None = None,
    platform: int = 0,
    smem_args: Mapping[str, Any] | None = None,
    cmem_args: Mapping[str, Any] | None = None,
    texmem_args: None = None,
    compiler: None = None,
    compiler_options: Sequence[str] | None = None,
    defines: Mapping[str, Any] | None = None,
    log: int | None = None,
    iterations: int | None = None,
    block_size_names: Sequence[str] | None = None,
    quiet: bool = False,
    strategy: str | None = None,
    strategy_options: Mapping[str, Any] | None = None,
    cache: PathLike | None = None,
    metrics: Metrics | None = None,
    simulation_mode: bool | None = None,
    parallel: bool | int | None = None,
    observers: Sequence[AccuracyObserver | Observer] | None = None,
    objective: str | Sequence[str] | None = None,
    objective_higher_is_better: bool | Sequence[bool] | None = None,
    objectives: Mapping[str, bool] | None = None,
    seed: int | None = None,
    *,
    without_macro: Sequence[str] = (),
    timeout: float | None = None,
    jobs: int | None = None,
    configs: PathLike | None = None,
    journal: PathLike | None = None,
) -> tuple[Results, dict[str, Any]]:
    """Tunes a CUDA or OpenCL kernel, saves the winner, and returns the rows and a summary.

    The arguments up to `seed` are Kernel Tuner's, and docs/kernel-tuner.md says what each becomes.
    `without_macro` names parameters that get no macro. The last four are as in `hone tune`.
    """
    refuse_unsupported(platform, texmem_args, compiler)
    space = Space(tune_params)
    space.restrict(restrictions)
    geometry = Geometry(
        problem_size, (grid_div_x, grid_div_y, grid_div_z), block_size_names, space.listed
    )
    objectives = objectives_of(objective, objective_higher_is_better, objectives)
    objective = next(iter(objectives))
    in_workers = [own for own in observers or () if isinstance(own, Observer)]
    for name in _CLOCK_PARAMETERS.intersection(space.listed):
        raise UsageError(
            f"tune_params: {name} would set the GPU's clocks or power, and hone never does"
        )
    if simulation_mode and len(objectives) > 1:
        raise UsageError("simulation_mode: it takes one objective")
    if not simulation_mode and isinstance(metrics or {}, Mapping):
        aliases = {key: name for own in in_workers for key, name in own.aliases.items()}
        metrics = {**aliases, **(metrics or {})}
    if simulation_mode and not cache:
        raise UsageError("simulation_mode: it needs a cache")
    if not simulation_mode:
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
        devices = choose_devices(backend, device, parallel)
    device_name = None if simulation_mode else devices[0]["name"]
    max_block = _SIMULATED_MAX_BLOCK if simulation_mode else devices[0]["max_block"]
    _limit_block(space, geometry, max_block)
    options = search_options(strategy, strategy_options, space) | {"seed": seed}
    stored = (
        Cache(cache, kernel_name, device_name, problem_size, space, objective) if cache else None
    )
    lines = TrialLog(kernel_name, log, verbose and not quiet)

    def on_row(row: Row, trial: Trial) -> None:
        lines.add(row)
        if stored and not simulation_mode:
            stored.add(row, trial)

    recorder = Recorder(
        kernel_name, metrics, objectives, quiet=quiet, restore=space.restore, on_row=on_row
    )
    options |= recorder.options()
    env = {"strategy": options["strategy"], "max_threads": max_block, "iterations": iterations}
    if stored and simulation_mode:
        with lines:
            outcome = _simulate(space, stored, options)
        results, summary = recorder.conclude(outcome)
        env |= {"device_name": stored.header["device_name"], "simulation": True}
        return results, env | {"simulated_time": outcome["simulated_time"]} | summary

    given = Arguments(arguments, cmem_args, space)
    judges = [own for own in observers or () if not isinstance(own, Observer)]
    checks = Checks(given, space, answer, atol, verify, judges)
    kernel = describe_kernel(program, given, space, backend) | checks.describe()
    if not set(geometry.names) & set(space.listed):
        warn(f"tune_params: it has no {geometry.names[0]}, so a block has 256 threads")
    if checks.observers and not verify:
        # Its winner is held to no tolerance, so it does not take the place of one that is.
        kernel["problem"]["observed"] = ",".join(observer.key for observer in checks.observers)
    if not checks.is_on:
        warn(
            f"{kernel_name}: with no answer, a wrong config can win. Give one, or "
            "answer='default' to compare each config with the first"
        )
    folder = os.path.abspath(configs or os.environ.get("HONE_CONFIGS") or "tuned_configs")
    options |= {
        "devices": ",".join(own["id"] for own in devices),
        "verify": checks.is_on,
        "repeats": iterations,
        "observe": [name for own in in_workers for name in own.observe],
        "observe_every_trial": bool(in_workers),
        "timeout": timeout,
        "jobs": jobs,
        "configs": folder,
        "journal": path_text(journal),
        "earlier": stored and stored.trials(observer.key for observer in checks.observers),
    }
    with recorder, lines, stored or ExitStack():
        outcome = _core.tune_source(kernel, options)

    first, problem = devices[0]["id"], kernel["problem"]
    try:
        # A front starts with the best in its first metric.
        *firsts, last = objectives if outcome["front"] else ["time"]
        winner = saved(
            program.name,
            problem,
            device=first,
            configs=folder,
            objective=last,
            within=dict.fromkeys(firsts, 0.0),
        )
    except Error as error:
        winner = None
        warn(f"the winner cannot be launched: {error}")
    results, summary = recorder.conclude(outcome, winner)
    env |= {"device_name": device_name, "device": first, "problem": problem}
    env["compiler_options"] = list(compiler_options or ())
    if architecture := devices[0]["architecture"]:
        env["compute_capability"] = str(architecture)
    return results, env | summary
