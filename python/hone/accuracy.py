"""Arguments that change with the config, and the error of a config's outputs as a metric."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hone import _arrays
from hone._errors import UsageError
from hone._expressions import function_of

__all__ = ["AccuracyObserver", "Tunable", "TunablePrecision"]

_Reals = NDArray[np.float64]


class Tunable:
    """An argument that is one of `arrays`, by the value of a parameter, expression or function."""

    def __init__(
        self,
        param_key: str | Callable[[dict[str, Any]], Any],
        arrays: Mapping[Any, Any] | Sequence[Any],
    ) -> None:
        self._key_of = function_of("Tunable", param_key)
        self.arrays = dict(arrays if isinstance(arrays, Mapping) else enumerate(arrays))

    def __call__(self, params: dict[str, Any]) -> Any:
        """The argument that this config gets."""
        key = self._key_of(params)
        if key not in self.arrays:
            raise UsageError(f"Tunable: it has no {key!r}; valid values: {list(self.arrays)}")
        chosen = self.arrays[key]
        return chosen(params) if isinstance(chosen, Tunable) else chosen


_SPELLINGS = {
    "float16": ("half", "__half", "f16", "16"),
    "bfloat16": ("bf16", "__nv_bfloat16"),
    "float32": ("float", "single", "f32", "32"),
    "float64": ("double", "f64", "64"),
}


def _dtype_named(name: object) -> np.dtype[Any]:
    word = str(name).lower()
    word = next((own for own, others in _SPELLINGS.items() if word in others), word)
    try:
        if word == "bfloat16":
            __import__("ml_dtypes")
        return np.dtype(word)
    except (ImportError, TypeError) as error:
        raise UsageError(f"TunablePrecision: there is no type {name!r}: {error}") from None


class TunablePrecision(Tunable):
    """`array` in the type that a parameter names, such as "half", "float" or "double".

    `dtypes` gives the type of each value that is not such a name.
    """

    def __init__(
        self,
        param_key: str | Callable[[dict[str, Any]], Any],
        array: Any,
        dtypes: Mapping[Any, Any] | Sequence[Any] | None = None,
    ) -> None:
        super().__init__(param_key, {})
        self._array = array if isinstance(array, np.generic) else _arrays.to_numpy(array)
        self._dtypes = dtypes if isinstance(dtypes, Mapping) else {}

    def __call__(self, params: dict[str, Any]) -> Any:
        key = self._key_of(params)
        if key not in self.arrays:
            self.arrays[key] = self._array.astype(
                self._dtypes[key] if key in self._dtypes else _dtype_named(key)
            )
        return self.arrays[key]


def _rms(values: _Reals) -> Any:
    return np.sqrt(np.mean(values**2))


def _relative(right: _Reals, got: _Reals, least: float) -> _Reals:
    return np.abs(got - right) / np.maximum(np.abs(right), least)


def _decades(right: _Reals, got: _Reals, least: float) -> _Reals:
    return np.abs(np.log10((got + least) / (right + least)))


_ERRORS: dict[tuple[str, ...], Callable[[_Reals, _Reals, float], Any]] = {
    ("mse", "mean squared"): lambda right, got, _: np.mean((got - right) ** 2),
    ("rmse", "root mean squared"): lambda right, got, _: _rms(got - right),
    ("nrmse", "normalized root mean squared"): lambda right, got, _: _rms(got - right)
    / _rms(right),
    ("mae", "mean absolute", "absolute"): lambda right, got, _: np.mean(np.abs(got - right)),
    ("mre", "mean relative", "relative"): lambda *all_three: np.mean(_relative(*all_three)),
    ("rmsre", "root mean squared relative"): lambda *all_three: _rms(_relative(*all_three)),
    ("male", "mean absolute logarithmic"): lambda *all_three: np.mean(_decades(*all_three)),
    ("rmsle", "root mean squared logarithmic"): lambda *all_three: _rms(_decades(*all_three)),
    ("maximum", "maximum absolute"): lambda right, got, _: np.max(np.abs(got - right)),
    ("maximum relative",): lambda *all_three: np.max(_relative(*all_three)),
}
_IN_FULL = {"avg": "mean", "average": "mean", "sq": "squared", "square": "squared"} | {
    word[:3]: word for word in ("maximum", "relative", "absolute", "logarithmic")
}


class AccuracyObserver:
    """Gives each trial the metric `key`: the largest error of an output against its answer.

    `metric` is a name, such as "rmse" or "max relative", or a function of an answer and an output.
    A relative error is of `atol` where the answer is smaller.
    """

    def __init__(
        self,
        metric: str | Callable[[Any, Any], float] | None = None,
        key: str = "error",
        *,
        atol: float = 1e-8,
    ) -> None:
        self.key, self.atol = key, atol
        self.metric = metric or "rmse"
        if isinstance(self.metric, str):
            words = re.findall("[a-z]+", self.metric.lower())
            name = " ".join(_IN_FULL.get(word, word) for word in words if word != "error")
            known = [formula for names, formula in _ERRORS.items() if name in names]
            if not known:
                valid = ", ".join(names[0] for names in _ERRORS)
                raise UsageError(f"AccuracyObserver: there is no {metric!r}; valid names: {valid}")
            self._formula = known[0]

    def error(self, answer: NDArray[Any], output: NDArray[Any]) -> float:
        if callable(self.metric):
            return float(self.metric(answer, output))
        with np.errstate(all="ignore"):
            right, got = (
                array.astype(np.float64, copy=False).ravel() for array in (answer, output)
            )
            return float(self._formula(right, got, self.atol))
