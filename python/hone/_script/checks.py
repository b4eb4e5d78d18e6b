"""answer, atol, verify and observers: how each config's outputs are judged."""

import hashlib
import inspect
import marshal
import math
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from hone import _arrays
from hone._errors import UsageError, warn
from hone._script.arguments import Arguments
from hone._script.space import Space
from hone.accuracy import AccuracyObserver, Tunable

Answer = Sequence[Any] | Tunable | Literal["default"] | None
Arrays = list[NDArray[Any] | None]

RELATIVE_TOLERANCE = 1e-5


def _version_of(value: object) -> bytes:
    """It changes with an array's contents and a function's code, but not with what that reads."""
    if isinstance(value, Tunable):
        value = list(value.arrays.values())
    if isinstance(value, list | tuple):
        return b",".join(map(_version_of, value))
    if _arrays.is_array(value):
        return hashlib.sha256(_arrays.to_numpy(value).tobytes()).digest()
    return marshal.dumps(value.__code__, 2) if inspect.isfunction(value) else repr(value).encode()


def _may_be(argument: NDArray[Any], right: NDArray[Any]) -> bool:
    """Either may be flat."""
    shapes = [array.squeeze().shape for array in (argument, right)]
    return argument.size == right.size and (shapes[0] == shapes[1] or min(map(len, shapes)) < 2)


class Checks:
    """A plain answer is compared on the device. Anything else is judged here, on the host."""

    def __init__(
        self,
        arguments: Arguments,
        space: Space,
        answer: Answer,
        atol: float,
        verify: Callable[..., Any] | None,
        observers: Sequence[AccuracyObserver] | None,
    ) -> None:
        if not isinstance(atol, int | float | np.number) or not 0 <= atol < math.inf:
            raise UsageError(f"atol: expected a number from 0 up, found {atol!r}")
        if verify is not None and not callable(verify):
            raise UsageError("verify: expected a function of the answer and the outputs")
        self.observers = list(observers or ())
        for observer in self.observers:
            if not isinstance(observer, AccuracyObserver):
                raise UsageError(
                    f"observers: hone cannot run a {type(observer).__name__}, since kernels run in "
                    "its workers. It has hone.accuracy.AccuracyObserver and those of hone.observers"
                )
        self._arguments, self._space, self._atol, self._verify = (
            arguments,
            space,
            float(atol),
            verify,
        )
        self.is_on = answer is not None or verify is not None
        self._answer = None if isinstance(answer, str) and answer == "default" else answer
        self._host_answers: dict[int, Arrays] = {}
        if self.observers and self._answer is None:
            raise UsageError("observers: an AccuracyObserver needs an answer")
        if answer is not self._answer and (
            verify or any(isinstance(a, Tunable) for a in arguments.given)
        ):
            raise UsageError("answer: 'default' goes with neither verify nor a Tunable argument")
        if self._answer is not None or verify:
            self._mark_outputs()

    def _answer_for(self, config: dict[str, Any]) -> Arrays | None:
        answer = self._answer(config) if isinstance(self._answer, Tunable) else self._answer
        if answer is None:
            return None
        if not isinstance(answer, list | tuple) or len(answer) != len(self._arguments.given):
            raise UsageError("answer: expected a list with an array or None for each argument")
        if id(answer) not in self._host_answers:
            on_host = [None if item is None else _arrays.to_numpy(item) for item in answer]
            self._host_answers[id(answer)] = on_host
        return self._host_answers[id(answer)]

    def _mark_outputs(self) -> None:
        answer = self._answer_for(self._space.default)
        on_host = bool(self._verify or self.observers) or isinstance(self._answer, Tunable)
        for i, given in enumerate(self._arguments.given):
            right = None if answer is None else answer[i]
            if answer is not None and right is None:
                continue
            slots = self._arguments.slots_of(i)
            if not self._verify and right is not None:
                if not slots or not all(_may_be(slot.host, right) for slot in slots):
                    raise UsageError(
                        f"answer[{i}]: arguments[{i}] is no array of its shape {right.shape}"
                    )
            for slot in slots:
                on_device = (
                    right is not None
                    and not (on_host or isinstance(given, Tunable) or slot.is_bytes)
                    and (
                        right.dtype.kind == slot.host.dtype.kind == "f"
                        or self._is_exact(right, slot.host)
                    )
                )
                slot.is_judged = not on_device
                if right is not None and on_device:
                    slot.expected = slot.encode(right)
        checked = [
            slot for slot in self._arguments.slots if slot.is_judged or slot.expected is not None
        ]
        if not checked:
            raise UsageError("answer: it has nothing in the place of an array, so none is checked")
        if all(
            slot.expected is not None and np.array_equal(slot.expected, slot.contents)
            for slot in checked
        ):
            warn("answer: the arguments hold it already, so a kernel that does nothing would pass")

    def _is_exact(self, right: NDArray[Any], got: NDArray[Any]) -> bool:
        is_whole = got.dtype.kind in "biu" and self._atol < 1
        return right.dtype == got.dtype and (is_whole or bool(got.dtype.names))

    def _fault(self, answer: Arrays | None, outputs: Arrays) -> str:
        if self._verify:
            takes = inspect.signature(self._verify).parameters.values()
            has_atol = any(own.name == "atol" or own.kind == own.VAR_KEYWORD for own in takes)
            given = self._verify(answer, outputs, **({"atol": self._atol} if has_atol else {}))
            verdicts = np.asarray([] if isinstance(given, tuple) else given)
            if verdicts.dtype.kind not in "biu" or verdicts.size == 0:
                raise UsageError(f"verify: it must return a bool, and has returned {given!r}")
            return "" if verdicts.all() else "the function verify refuses its outputs"
        for i, (right, got) in enumerate(zip(answer or (), outputs, strict=True)):
            if right is None or got is None:
                continue
            right, got = right.ravel(), got.ravel()
            # With an observer the error is a metric, and is held to no tolerance.
            agrees = (
                np.isfinite(got) | ~np.isfinite(right)
                if self.observers
                else right == got
                if self._is_exact(right, got)
                else np.isclose(got, right, RELATIVE_TOLERANCE, self._atol, equal_nan=True)
            )
            if not agrees.all():
                at = int(np.argmin(agrees))
                return f"arguments[{i}][{at}] is {got[at]}, and the answer is {right[at]}"
        return ""

    def _judge(
        self, settings: dict[str, Any], data: list[bytearray]
    ) -> tuple[str, dict[str, float]]:
        config = self._space.restore(settings)
        answer, outputs = self._answer_for(config), self._arguments.outputs(config, data)
        pairs = [
            (a, b)
            for a, b in zip(answer or (), outputs, strict=False)
            if a is not None and b is not None
        ]
        errors = {
            own.key: float(np.max([own.error(*pair) for pair in pairs])) for own in self.observers
        }
        return self._fault(answer, outputs), errors

    def describe(self) -> dict[str, Any]:
        """Its part of a kernel, as hone._core takes it."""
        part: dict[str, Any] = {"tolerance": (self._atol, RELATIVE_TOLERANCE)}
        if any(slot.is_judged for slot in self._arguments.slots):
            observed = [(own.key, own.metric, own.atol) for own in self.observers]
            version = _version_of([self._answer, self._atol, self._verify, observed])
            part |= {"judge": self._judge, "judge_version": hashlib.sha256(version).hexdigest()}
        return part
