"""Workloads that are called like functions."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from hone import _arrays, _core
from hone._errors import UsageError
from hone._expressions import as_list
from hone._recorder import Metrics, Objectives, Recorder, own_name
from hone._results import Results

PathLike = str | os.PathLike[str]

_first_versions: dict[str, int] = {}


def path_text(path: PathLike | None) -> str | None:
    return None if path is None else os.fspath(path)


Bounds = Mapping[str, float] | None


def _wish(objective: str | None, within: Bounds, at_most: Bounds) -> dict[str, Any]:
    """As hone._core takes it."""
    limits = []
    for kind, bounds in (("within", within), ("at_most", at_most)):
        if not isinstance(bounds, Mapping | None):
            raise UsageError(f"{kind}: expected a dictionary such as {{'time_us': 0.05}}")
        for metric, bound in (bounds or {}).items():
            scale = 1000 if (metric, kind) == ("time", "at_most") else 1
            limits.append({"metric": own_name(metric), kind: scale * float(bound)})
    return {
        "objective": objective and own_name(objective),
        "limits": None if within is None and at_most is None else limits,
    }


def _objectives(
    objective: str | None, maximize: bool, pareto: Objectives | Sequence[str] | None
) -> Objectives:
    if pareto is None:
        return {objective or "time": maximize}
    both = dict(pareto) if isinstance(pareto, Mapping) else dict.fromkeys(as_list(pareto), False)
    if objective or len(both) != 2:
        raise UsageError("pareto: expected the names of two metrics, and no objective")
    return both


class Choice(NamedTuple):
    """The config that a call has, and how well it matches the call's problem."""

    match: str
    config: dict[str, Any]
    note: str
    problem: dict[str, Any]


class Kernel:
    """The workloads of one name. A call takes the one that has the types of its arrays."""

    def __init__(self, core: _core.Kernel) -> None:
        self._core = core

    @property
    def name(self) -> str:
        return self._core.name

    def __repr__(self) -> str:
        return f"<hone.Kernel {self.name}>"

    def __call__(self, *arguments: Any, device: str | None = None, **fields: Any) -> Any:
        """Launches it, and returns the array that it writes, or a tuple if there are several.

        An output that is None is made. The keywords are the problem's fields and the workload's
        tags. `device` is for arrays on the host, which are copied there and back.
        """
        arguments = self._with_outputs(arguments, fields, device)
        written = self._core.launch(arguments, fields, device)
        if len(written) == 1:
            return _arrays.finished(arguments[written[0]])
        return tuple(_arrays.finished(arguments[i]) for i in written)

    def choice(self, *arguments: Any, device: str | None = None, **fields: Any) -> Choice:
        """The config that the problem of such a call has. Nothing is compiled or launched."""
        arguments = self._with_outputs(arguments, fields, device)
        return Choice(**self._core.choice(arguments, fields, device))

    def tune(
        self,
        *arguments: Any,
        device: str | None = None,
        fields: Mapping[str, Any] | None = None,
        budget: int | None = None,
        time: float | None = None,
        strategy: str = "auto",
        seed: int = 0,
        values: Mapping[str, Sequence[Any]] | None = None,
        metrics: Metrics | None = None,
        objective: str | None = None,
        maximize: bool = False,
        pareto: Objectives | Sequence[str] | None = None,
        observe: str | Sequence[str] = (),
        observe_every_trial: bool = False,
        timeout: float | None = None,
        jobs: int | None = None,
        journal: PathLike | None = None,
        quiet: bool = False,
    ) -> tuple[Results, dict[str, Any]]:
        """Tunes the problem of such a call, saves the winner, and uses it from then on.

        `fields` has the call's keywords. The other options are those of `hone tune`, with times in
        seconds. `pareto` may be a dictionary that says of each metric whether it is maximised. A
        front, or the winner by an observer, is used once `configure` asks for it. The arrays do not
        change.
        """
        fields = dict(fields or {})
        arguments = self._with_outputs(arguments, fields, device)
        objectives = _objectives(objective, maximize, pareto)
        with Recorder(self.name, metrics, objectives, quiet=quiet) as recorder:
            options = {
                "budget": budget,
                "time": time,
                "strategy": strategy,
                "seed": seed,
                "values": values and dict(values),
                "observe": as_list(observe),
                "observe_every_trial": observe_every_trial,
                "timeout": timeout,
                "jobs": jobs,
                "journal": path_text(journal),
            }
            outcome = self._core.tune(arguments, fields, device, options | recorder.options())
        return recorder.conclude(outcome, self)

    def configure(
        self,
        *,
        configs: PathLike | None = None,
        config: Mapping[str, Any] | None = None,
        strict: bool | None = None,
        verify: bool | None = None,
        record: PathLike | None = None,
        capture: PathLike | None = None,
        objective: str | None = None,
        within: Bounds = None,
        at_most: Bounds = None,
    ) -> None:
        """Changes the options that are given, and reads the tuned configs again.

        `configs` is their folder. `config` pins one, and {} lets the lookup choose again.
        `objective` asks for what was tuned for a metric, and "" for the time again. `within` and
        `at_most` bound a front's metrics, as in `within={"time_us": 0.05}`. Either replaces both.
        """
        self._core.configure(
            {
                "configs": path_text(configs),
                "config": None if config is None else dict(config),
                "strict": strict,
                "verify": verify,
                "record": path_text(record),
                "capture": path_text(capture),
            }
            | _wish(objective, within, at_most)
        )

    def _with_outputs(
        self, arguments: tuple[Any, ...], fields: dict[str, Any], device: str | None
    ) -> tuple[Any, ...]:
        for i, argument in enumerate(arguments):
            if argument is None:
                shape, type_name = self._core.missing_output(i, arguments, fields, device)
                like = next((given for given in arguments if _arrays.is_array(given)), None)
                made = _arrays.empty(like, shape, type_name)
                arguments = (*arguments[:i], made, *arguments[i + 1 :])
        return arguments


class Library:
    """Kernels by their names, as attributes or as keys."""

    def __init__(self, families: dict[str, list[_core.Workload]]) -> None:
        self._families = families
        self._kernels: dict[str, Kernel] = {}

    def __getitem__(self, name: str) -> Kernel:
        if name not in self._kernels:
            if name not in self._families:
                raise UsageError(f"there is no workload '{name}'; valid names: {', '.join(self)}")
            self._kernels.setdefault(name, Kernel(_core.kernel(self._families[name])))
        return self._kernels[name]

    def __getattr__(self, name: str) -> Kernel:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            kernel = self[name]
        except UsageError as error:
            raise AttributeError(str(error)) from None
        setattr(self, name, kernel)
        return kernel

    def __iter__(self) -> Iterator[str]:
        return iter(self._families)

    def __dir__(self) -> list[str]:
        return list(self)

    def __repr__(self) -> str:
        return f"<hone.Library of {', '.join(self)}>"


def load(path: PathLike) -> Library:
    """The workloads of a library that CMake's hone_add_python_library has built, as it is now."""
    whole = os.path.abspath(path)
    if not os.path.isfile(whole):
        raise UsageError(f"{whole}: there is no such file")
    version = os.stat(whole).st_mtime_ns
    if _first_versions.get(whole, version) == version:
        library = Library(_core.load(whole))
        _first_versions[whole] = version
        return library
    # The system would give the old code again for the same path.
    with tempfile.TemporaryDirectory() as folder:
        return Library(_core.load(shutil.copy(whole, folder)))


def saved(
    name: str,
    problem: Mapping[str, Any] | None = None,
    *,
    device: str | None = None,
    configs: PathLike | None = None,
    strict: bool = False,
    objective: str | None = None,
    within: Bounds = None,
    at_most: Bounds = None,
) -> Kernel:
    """The winner that `tune_kernel` has saved.

    `problem` is as much of its `env["problem"]` as tells it from others of its name. If a file that
    it includes has changed, that is a warning, or with `strict` an error. The last three are as in
    `Kernel.configure`.
    """
    options = {"configs": path_text(configs), "strict": strict} | _wish(objective, within, at_most)
    fields = {
        key: "x".join(map(str, value)) if isinstance(value, tuple | list) else value
        for key, value in (problem or {}).items()
    }
    return Kernel(_core.saved(name, device or "", fields, options))
