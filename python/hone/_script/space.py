"""tune_params and restrictions as a space."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from hone._errors import UsageError
from hone._expressions import Function, as_list, function_of, names_in
from hone._results import OWN_KEYS

Restriction = str | Callable[..., Any]
Restrictions = Restriction | Iterable[Restriction] | None

MOST_PARAMETERS = 256
MOST_VALUES = 100_000


def _settings_of(values: list[Any]) -> list[Any]:
    """What the tuner knows each value as. They are all of one kind."""
    if all(isinstance(value, bool) for value in values):
        return values
    if all(isinstance(value, int) and abs(value) < 2**63 for value in values):
        return [int(value) for value in values]
    if all(isinstance(value, int | float) and abs(value) < 2**53 for value in values):
        return [float(value) for value in values]
    return [str(value) for value in values]


def _given_all(argument: str, name: str, function: Function) -> Function:
    def call(values: dict[str, Any]) -> Any:
        try:
            return function(values)
        except TypeError as error:
            raise UsageError(
                f"{argument}: {name!r} is no parameter, so it is a dictionary of all: {error}"
            ) from error

    return call


class Space:
    """Its default is the first value of each parameter."""

    def __init__(
        self, tune_params: Mapping[str, Iterable[Any]], argument: str = "tune_params"
    ) -> None:
        if not isinstance(tune_params, Mapping):
            raise UsageError(
                f"{argument}: expected a dictionary, found {type(tune_params).__name__}"
            )
        if len(tune_params) > MOST_PARAMETERS:
            raise UsageError(f"{argument}: there are more than {MOST_PARAMETERS} parameters")
        self.listed: dict[str, list[Any]] = {}
        """The caller's own values, in the caller's order."""
        self._originals: dict[str, dict[Any, Any]] = {}
        """The same by their settings, in the tuner's order."""
        for name, values in tune_params.items():
            self._add(f"{argument}[{name!r}]", name, values)
        self.default = {name: values[0] for name, values in self.listed.items()}
        self._constraints: list[dict[str, Any]] = []

    def _add(self, argument: str, name: object, given: object) -> None:
        if not isinstance(name, str) or name in OWN_KEYS:
            raise UsageError(f"{argument}: a parameter needs a name that no result has")
        if isinstance(given, str) or not isinstance(given, Iterable):
            raise UsageError(f"{argument}: expected a list of values, found {given!r}")
        values = [
            value.item() if isinstance(value, np.generic) else value
            for value, _ in zip(given, range(MOST_VALUES + 1), strict=False)
        ]
        if not 0 < len(values) <= MOST_VALUES:
            raise UsageError(f"{argument}: it needs from 1 to {MOST_VALUES} values")
        pairs = list(zip(_settings_of(values), values, strict=True))
        if not isinstance(pairs[0][0], str):
            pairs.sort(key=lambda pair: pair[0])
        self.listed[name], self._originals[name] = values, dict(pairs)

    def restore(self, config: dict[str, Any]) -> dict[str, Any]:
        """The tuner's config with the caller's own values."""
        return {name: own[config[name]] for name, own in self._originals.items()}

    def find(self, values: Mapping[str, Any]) -> dict[str, Any] | None:
        """The tuner's config for values that may have been through JSON, if they are all listed."""
        config = {}
        for name, own in self._originals.items():
            value = values.get(name)
            value = (
                str(tuple(value)) if isinstance(value, list) and str(value) not in own else value
            )
            setting = str(value) if isinstance(next(iter(own)), str) else value
            if not isinstance(setting, str | int | float) or setting not in own:
                return None
            config[name] = setting
        return config

    def start_from(self, values: Sequence[Any]) -> None:
        config = self.find(dict(zip(self.listed, values, strict=False)))
        if config is None or len(values) != len(self.listed):
            raise UsageError("strategy_options['x0']: it needs a listed value of each parameter")
        self.default = self.restore(config)

    def require(self, text: str, names: Iterable[str], holds: Function) -> None:
        """`holds` is given those parameters alone."""
        wanted = set(names)
        read = [(i, name) for i, name in enumerate(self.listed) if name in wanted]
        tables = [(name, list(self._originals[name].values())) for _, name in read]

        def test(positions: list[int]) -> bool:
            pairs = zip(tables, positions, strict=True)
            return bool(holds({name: values[i] for (name, values), i in pairs}))

        self._constraints.append({"name": text, "parameters": [i for i, _ in read], "holds": test})

    def restrict(self, restrictions: Restrictions) -> None:
        for i, given in enumerate([] if restrictions is None else as_list(restrictions)):
            argument = f"restrictions[{i}]"
            if isinstance(given, str):
                self.require(given, names_in(argument, given), function_of(argument, given))
            elif callable(given) and not hasattr(given, "preProcess"):
                self._restrict_by_function(argument, given)
            else:
                raise UsageError(f"{argument}: expected text or a function, found {given!r}")

    def _restrict_by_function(self, argument: str, function: Callable[..., Any]) -> None:
        """It takes parameters by their names, or a dictionary of all, or all in their order."""
        taken = inspect.signature(function).parameters.values()
        needed = [own.name for own in taken if own.default is own.empty or own.name in self.listed]
        kinds = [own.kind for own in taken]
        if inspect.Parameter.VAR_KEYWORD in kinds:
            self.require(argument, self.listed, lambda values: function(**values))
        elif all(name in self.listed for name in needed):
            self.require(argument, needed, lambda values: function(**values))
        elif len(needed) == 1 and inspect.Parameter.VAR_POSITIONAL not in kinds:
            self.require(argument, self.listed, _given_all(argument, needed[0], function))
        elif len(needed) == len(self.listed) or inspect.Parameter.VAR_POSITIONAL in kinds:
            self.require(argument, self.listed, lambda values: function(*values.values()))
        else:
            raise UsageError(f"{argument}: it takes {needed}, which are not all in tune_params")

    def combinations(self) -> int:
        return math.prod(len(own) for own in self._originals.values())

    def describe(self) -> dict[str, Any]:
        """As hone._core takes it."""
        return {
            "parameters": [
                {
                    "name": name,
                    "values": list(own),
                    "default": list(own.values()).index(self.default[name]),
                }
                for name, own in self._originals.items()
            ],
            # So that `b != 0` guards `a % b == 0`, whichever comes first.
            "constraints": sorted(self._constraints, key=lambda own: len(own["parameters"])),
        }
