"""strategy, strategy_options and objective as the tuner's options."""

import math
from collections.abc import Mapping
from typing import Any

from hone import _core
from hone._errors import UsageError, warn
from hone._expressions import as_list
from hone._script.space import Space

_COUNTERPARTS = {
    "brute_force": "exhaustive",
    "random_sample": "random",
    "genetic_algorithm": "genetic",
    "simulated_annealing": "annealing",
    "dual_annealing": "annealing",
    "greedy_ils": "ils",
    "minimize": "bobyqa",
    "bayes_opt": "model",
}
_NEAREST = {
    **dict.fromkeys(("mls", "greedy_mls", "ordered_greedy_mls"), "ils"),
    **dict.fromkeys(("pso", "firefly_algorithm", "diff_evo", "pyatf_strategies"), "genetic"),
    "basinhopping": "mlsl",
    "skopt": "model",
}
STAND_INS = _COUNTERPARTS | _NEAREST
"""hone's strategy for each of Kernel Tuner's."""

_METHODS = {"nelder-mead": "nelder-mead", "cobyla": "cobyla", "powell": "praxis"}
_RATES = ("GFLOP/s", "TFLOP/s", "GB/s", "TB/s", "GFLOPS/W", "TFLOPS/W", "GFLOP/J", "TFLOP/J")
_MAXIMISED = (*_RATES, "fitness")
_MINIMISED = ("time", "energy", "cost", "loss", "nvml_energy", "energy_j")


def _positive(name: str, value: Any) -> float:
    if isinstance(value, str) or not hasattr(value, "__float__") or not 0 < value < math.inf:
        raise UsageError(f"strategy_options[{name!r}]: expected a number above 0, found {value!r}")
    return float(value)


def _own_name(strategy: object) -> str:
    if isinstance(strategy, str) and strategy in _NEAREST:
        warn(f"strategy: hone has no {strategy}, so its nearest searches: {_NEAREST[strategy]}")
    if isinstance(strategy, str) and (strategy in STAND_INS or strategy in _core.strategies()):
        return STAND_INS.get(strategy, strategy)
    raise UsageError(
        f"strategy: hone cannot run {strategy!r}; valid names: "
        + ", ".join([*_core.strategies(), *STAND_INS])
    )


def search_options(
    strategy: object, given: Mapping[str, Any] | None, space: Space
) -> dict[str, Any]:
    """`x0` becomes the space's default."""
    left = {name: value for name, value in (given or {}).items() if value is not None}

    def take(name: str) -> float | None:
        return _positive(name, left.pop(name)) if name in left else None

    name = _own_name(strategy or "auto")
    budget, options = take("max_fevals"), {}
    if "x0" in left:
        space.start_from(left.pop("x0"))
    # hone's strategies always keep to the restrictions.
    if left.get("constraint_aware") is True:
        del left["constraint_aware"]
    if strategy == "minimize" and str(left.get("method")).lower() in _METHODS:
        name = _METHODS[left.pop("method").lower()]
    if name == "genetic":
        options["population"] = population = take("popsize") or 20
        if one_in := take("mutation_chance"):
            options["mutation"] = 1 / one_in
        if generations := take("maxiter"):
            budget = min(budget or math.inf, generations * population)
        if left.get("method") == "uniform":
            del left["method"]
    seconds = take("time_limit")
    if name == "random":
        fraction = take("fraction") or (0.1 if strategy == "random_sample" else None)
        if fraction and not budget:
            budget = fraction * _core.count(space.describe())
    for option, value in left.items():
        raise UsageError(
            f"strategy_options: hone's {name} has no option {option}={value!r}. "
            "Every strategy has max_fevals, time_limit and x0"
        )
    budget = budget and math.ceil(min(budget, 2**62))
    return {"strategy": name, "strategy_options": options, "budget": budget, "time": seconds}


def objectives_of(objective: Any, higher_is_better: Any, objectives: Any) -> dict[str, bool]:
    """One or two names, each with whether it is maximised."""
    if objectives:
        if not isinstance(objectives, Mapping):
            raise UsageError("objectives: expected a dictionary")
        objective, higher_is_better = list(objectives), list(objectives.values())
    names = as_list(objective or "time")
    directions = [None] * len(names) if higher_is_better is None else as_list(higher_is_better)
    if len(set(names)) != len(names) or len(names) > 2 or len(directions) != len(names):
        raise UsageError(
            "objectives: hone takes one or two, each with its direction; combine more in a metric"
        )
    for name, direction in zip(names, directions, strict=True):
        if direction is None and name not in (*_MINIMISED, *_MAXIMISED):
            raise UsageError(f"objective_higher_is_better: it must be given for {name!r}")
    return {
        name: name in _MAXIMISED if direction is None else bool(direction)
        for name, direction in zip(names, directions, strict=True)
    }
