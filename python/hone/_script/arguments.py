"""A script's arguments as the arrays and numbers that the tuner copies to its workers."""

import hashlib
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from hone import _arrays
from hone._errors import UsageError
from hone._script.space import Space
from hone.accuracy import Tunable

_TYPES = {name: own for own, name in _arrays.TYPE_NAMES.items()} | {"bool": "u8"}
_MOST_CONFIGS_ASKED = 4096


class Slot:
    """One array or number. An array of a type that hone lacks counts as bytes."""

    def __init__(self, name: str, given: Any) -> None:
        self.name = name
        self.is_array = _arrays.is_array(given)
        self.host = _arrays.to_numpy(given)
        if self.host.dtype.hasobject or not self.host.dtype.isnative:
            raise UsageError(f"{name}: a device cannot take the type {self.host.dtype}")
        self._is_widened = _arrays.is_bf16(given) and self.host.dtype == np.float32
        self.type = "bf16" if self._is_widened else _TYPES.get(self.host.dtype.name, "u8")
        self.is_bytes = self.host.dtype.name not in _TYPES
        flags = self.host.flags
        self.is_column_major = flags.f_contiguous and not flags.c_contiguous
        self._order: Literal["C", "F"] = "F" if self.is_column_major else "C"
        self.shape = () if self.is_bytes else self.host.shape
        self.contents = self.encode(self.host)
        self.expected: NDArray[np.uint8] | None = None
        self.is_judged = False

    def encode(self, values: NDArray[Any]) -> NDArray[np.uint8]:
        """The bytes that the kernel would have for these values, in the argument's own order."""
        flat = (
            values.astype(self.host.dtype, copy=False).reshape(self.host.shape).ravel(self._order)
        )
        if self._is_widened:
            bits = flat.view(np.uint32)
            flat = np.where(np.isnan(flat), 0x7FC0, (bits + 0x7FFF + (bits >> 16 & 1)) >> 16)
            flat = flat.astype(np.uint16)
        return flat.view(np.uint8)

    def decode(self, data: bytearray) -> NDArray[Any]:
        if self._is_widened:
            flat = (np.frombuffer(data, np.uint16).astype(np.uint32) << 16).view(np.float32)
        else:
            flat = np.frombuffer(data, self.host.dtype)
        return flat.reshape(self.host.shape, order=self._order)

    def describe(self) -> dict[str, Any]:
        keys = "name type is_array contents expected is_judged shape is_column_major".split()
        return {key: getattr(self, key) for key in keys}


def _configs_to_ask(space: Space) -> Iterator[dict[str, Any]]:
    """Enough configs to meet every value of a Tunable that goes by up to two parameters."""
    names = [name for name, values in space.listed.items() if len(values) > 1]
    at_once = len(names) if space.combinations() <= _MOST_CONFIGS_ASKED else min(len(names), 2)
    for varied in itertools.combinations(names, at_once):
        for values in itertools.product(*(space.listed[name] for name in varied)):
            yield space.default | dict(zip(varied, values, strict=True))


class Arguments:
    """`arguments` and `cmem_args`. A Tunable has a slot for each of its values."""

    def __init__(
        self, arguments: Sequence[Any], cmem_args: Mapping[str, Any] | None, space: Space
    ) -> None:
        if not isinstance(arguments, list | tuple):
            raise UsageError(f"arguments: expected a list, found {type(arguments).__name__}")
        self.given = list(arguments)
        self.slots: list[Slot] = []
        self._passed: dict[tuple[int, int], Any] = {}
        for i, argument in enumerate(self.given):
            for value in self._values_of(argument, space):
                if (i, id(value)) not in self._passed:
                    self._passed[i, id(value)] = self._take(f"arguments[{i}]", value)
        self.symbols = {}
        for name, value in (cmem_args or {}).items():
            if not _arrays.is_array(value) and not isinstance(value, np.generic):
                raise UsageError(f"cmem_args[{name!r}]: expected an array")
            array = value if _arrays.is_array(value) else np.array([value])
            self.symbols[name] = self._take(name, array)

    @staticmethod
    def _values_of(argument: Any, space: Space) -> list[Any]:
        if not isinstance(argument, Tunable):
            return [argument]
        values, refusals = [], []
        for config in _configs_to_ask(space):
            try:
                values.append(argument(config))
            except UsageError as refusal:
                # The restrictions may rule that config out.
                refusals.append(refusal)
        if not values:
            raise refusals[0]
        return values

    def _take(self, name: str, value: Any) -> Any:
        """A slot's position, a struct's bytes, or PyOpenCL's LocalMemory."""
        if type(value).__name__ == "LocalMemory":
            return value
        if not _arrays.is_array(value) and not isinstance(value, np.generic):
            raise UsageError(
                f"{name}: expected an array, or a number of the kernel's very type such as "
                f"numpy.int32(1), found {type(value).__name__}"
            )
        slot = Slot(name, value)
        if slot.is_bytes and not slot.is_array:
            return slot.contents.tobytes()
        self.slots.append(slot)
        return len(self.slots) - 1

    def slots_of(self, position: int) -> list[Slot]:
        """The arrays that an argument can be."""
        own = [passed for (i, _), passed in self._passed.items() if i == position]
        return [self.slots[i] for i in own if isinstance(i, int) and self.slots[i].is_array]

    def passed(self, config: dict[str, Any]) -> list[Any]:
        chosen = (given(config) if isinstance(given, Tunable) else given for given in self.given)
        try:
            return [self._passed[i, id(value)] for i, value in enumerate(chosen)]
        except KeyError as error:
            raise UsageError(
                f"arguments[{error.args[0][0]}]: in a space of more than {_MOST_CONFIGS_ASKED} "
                "configs, a Tunable may go by two parameters at most"
            ) from None

    def outputs(self, config: dict[str, Any], data: list[bytearray]) -> list[NDArray[Any] | None]:
        """For each argument, what the worker has sent back of it."""
        return [
            self.slots[i].decode(data[i]) if isinstance(i, int) and data[i] else None
            for i in self.passed(config)
        ]

    def digest(self, kernel_name: str) -> str:
        """It changes with the types, the shapes and the numbers, but not with what arrays hold."""
        parts = [
            (s.type, (s.host.shape, s.is_column_major) if s.is_array else s.contents.tobytes())
            for s in self.slots
        ]
        structs = [passed for passed in self._passed.values() if isinstance(passed, bytes)]
        return hashlib.sha256(repr((kernel_name, parts, structs)).encode()).hexdigest()[:8]
