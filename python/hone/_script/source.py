"""The source, the macros and the geometry of each config's launch."""

import math
import operator
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from hone._errors import UsageError, warn
from hone._expressions import Function, as_list, function_of

Source = str | os.PathLike[str] | Callable[[dict[str, Any]], str]
Size = int | np.integer[Any] | str | Callable[[dict[str, Any]], Any]
ProblemSize = Size | Sequence[Size]
Divisors = Size | Iterable[Size] | None

BLOCK_NAMES = ("block_size_x", "block_size_y", "block_size_z")
IMPLIED_MACROS = (*BLOCK_NAMES, "grid_size_x", "grid_size_y", "grid_size_z", "kernel_tuner")
BACKENDS = {"cuda": "cuda", "cupy": "cuda", "nvcuda": "cuda", "opencl": "opencl"}
MOST_SOURCE_BYTES = 16 << 20


def _with_values(text: str, config: Mapping[str, Any]) -> str:
    """With each word that is a parameter replaced by its value."""
    return re.sub(r"\w+", lambda word: str(_as_macro(config.get(word[0], word[0]))), text)


def _as_macro(value: object) -> int | str:
    if isinstance(value, int | np.integer | np.bool_) and abs(int(value)) < 2**63:
        return int(value)
    return " ".join(str(value).splitlines())


def _as_numbers(config: dict[str, Any]) -> dict[str, Any]:
    """Kernel Tuner pastes values into an expression, so that "32" counts as 32."""
    return {k: int(v) if isinstance(v, str) and v.isdecimal() else v for k, v in config.items()}


def _count(argument: str, value: Any) -> int:
    """An expression's `/` gives a real number, which is cut off."""
    try:
        return int(value) if isinstance(value, float | str) else operator.index(value)
    except (TypeError, ValueError, OverflowError):
        raise UsageError(f"{argument}: expected an integer, found {value!r}") from None


def _read(path: Path) -> str:
    try:
        if path.stat().st_size > MOST_SOURCE_BYTES:
            raise UsageError(
                f"kernel_source: {path} is above the limit of {MOST_SOURCE_BYTES} bytes"
            )
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise UsageError(f"kernel_source: {path} cannot be read: {error.strerror}") from None


def _split_options(given: Sequence[str] | None) -> tuple[list[str], list[str]]:
    """The folders of -I, and the other options."""
    if isinstance(given, str) or not all(isinstance(option, str) for option in given or ()):
        raise UsageError("compiler_options: expected a list of text")
    folders, others = [], []
    options = (option.strip() for option in given or ())
    for option in options:
        if found := re.fullmatch(r"(?:-I|--include-path)=?\s*(.*)", option):
            folders.append(os.path.abspath(found[1] or next(options, "")))
        elif not re.fullmatch("-O[0-3]", option):  # They are for host code.
            others.append(option)
    return folders, others


@dataclass
class Geometry:
    """Its fields are the arguments of the same names."""

    problem_size: ProblemSize
    grid_div: tuple[Divisors, Divisors, Divisors]
    block_size_names: Sequence[str] | None
    tune_params: Iterable[str]

    def __post_init__(self) -> None:
        names = self.block_size_names or ()
        if isinstance(names, str) or len(names) > 3 or not all(isinstance(n, str) for n in names):
            raise UsageError("block_size_names: expected a list of up to three names")
        if unknown := [name for name in names if name not in (*self.tune_params, *BLOCK_NAMES)]:
            warn(f"block_size_names: {unknown} are no parameters, so their sizes are the defaults")
        in_any_case = {name.lower(): name for name in sorted(self.tune_params)}
        self.names = (*names, *(in_any_case.get(name, name) for name in BLOCK_NAMES[len(names) :]))
        self._divisors = [
            self._factors(f"grid_div_{axis}", given, name)
            for axis, given, name in zip("xyz", self.grid_div, self.names, strict=True)
        ]

    @staticmethod
    def _factors(argument: str, given: Divisors, block_name: str) -> list[Function]:
        if given is None:
            return [lambda config: _count(block_name, config.get(block_name, 1))]

        def whole(factor: Size) -> Function:
            function = function_of(argument, factor)
            return lambda config: _count(argument, function(_as_numbers(config)))

        # What a function gives is not cut off.
        return [
            function_of(argument, own) if callable(own) else whole(own) for own in as_list(given)
        ]

    def block(self, config: Mapping[str, Any]) -> list[int]:
        usual = zip(self.names, (256, 1, 1), strict=True)
        return [_count(f"tune_params[{name!r}]", config.get(name, size)) for name, size in usual]

    def grid(self, config: dict[str, Any]) -> list[int]:
        given = self.problem_size
        sizes = as_list(given(dict(config)) if callable(given) else given)
        if len(sizes) > 3:
            raise UsageError("problem_size: a grid has three dimensions at most")
        grid = []
        for axis, size, factors in zip("xyz", [*sizes, 1, 1, 1], self._divisors, strict=False):
            work = _count("problem_size", function_of("problem_size", size)(_as_numbers(config)))
            if work < 1:
                raise UsageError(f"problem_size: it is {work} along {axis}, so nothing would run")
            each = math.prod(factor(config) for factor in factors)
            if not isinstance(each, Real) or not float(each) > 0:
                raise UsageError(f"grid_div_{axis}: it is {each} for {config}")
            grid.append(math.ceil(work / Fraction(float(each))))
        return grid

    def __str__(self) -> str:
        sizes = as_list(self.problem_size)
        return "x".join("function" if callable(size) else str(size) for size in sizes)


class Program:
    """The arguments are those of `tune_kernel`."""

    def __init__(
        self,
        kernel_name: str,
        kernel_source: Source,
        geometry: Geometry,
        *,
        compiler_options: Sequence[str] | None,
        defines: Mapping[str, Any] | None,
        without_macro: Sequence[str],
        smem_args: Mapping[str, Any] | None,
    ) -> None:
        if not isinstance(kernel_name, str) or not kernel_name.strip():
            raise UsageError(f"kernel_name: expected a name, found {kernel_name!r}")
        if set(smem_args or ()) - {"size"}:
            raise UsageError("smem_args: its one key is 'size'")
        macros = (*geometry.tune_params, *(defines or ()), *IMPLIED_MACROS)
        if isinstance(without_macro, str) or not set(without_macro) <= set(macros):
            raise UsageError(f"without_macro: expected a list of some of {', '.join(macros)}")
        self.kernel_name, self.geometry = kernel_name, geometry
        self.name = kernel_name.partition("<")[0].strip()
        self._defines, self._without_macro = defines, list(without_macro)
        self._shared_bytes = function_of("smem_args", (smem_args or {}).get("size", 0))
        self._folders, self._options = _split_options(compiler_options)
        self._file = Path("source")
        self._text_of = self._text_function(kernel_source)

    def _text_function(self, source: object) -> Function:
        if isinstance(source, list | tuple) and len(source) == 1:
            source = source[0]
        if callable(source):
            return function_of("kernel_source", source)
        if not isinstance(source, str | os.PathLike):
            raise UsageError(
                "kernel_source: expected text, a file or a function. In place of a list of files, "
                "let the first #include the others, which then see its macros"
            )
        if isinstance(source, os.PathLike) or not re.search(r"[\n{;]", source):
            self._file = Path(source)
            source = _read(self._file)
        return lambda _: source

    def text(self, config: dict[str, Any]) -> str:
        text = self._text_of(config)
        if not isinstance(text, str):
            raise UsageError(f"kernel_source: it gives a {type(text).__name__}, and not text")
        return text

    def backend(self, lang: str | None, config: dict[str, Any]) -> str:
        if lang is not None:
            if str(lang).lower() not in BACKENDS:
                raise UsageError(f"lang: hone cannot run {lang}; valid values: CUDA, OpenCL")
            return BACKENDS[lang.lower()]
        text = self.text(config)
        if "__global__" in text:
            return "cuda"
        if re.search(r"\b(__kernel|kernel\s+void)\b", text):
            return "opencl"
        raise UsageError("lang: the source has no __global__ or __kernel; give CUDA or OpenCL")

    def call(self, config: dict[str, Any]) -> dict[str, Any]:
        """As hone._core takes it, but for the arguments."""
        block, text = self.geometry.block(config), self.text(config)
        if self._defines is None:
            names = self.geometry.names
            macros = {
                n: size for n, size in zip(names, block, strict=True) if n not in BLOCK_NAMES
            } | config
            unused = [name for name in BLOCK_NAMES if name not in names and name not in config]
        else:
            macros = {name: self._define(value, config) for name, value in self._defines.items()}
            unused = [name for name in IMPLIED_MACROS if name not in macros]
        folders = [os.path.abspath(self._file.parent), *self._folders]
        return {
            "text": text,
            "file_name": self._file.name,
            "include_paths": folders if "include" in text else [],
            "kernel": _with_values(self.kernel_name, config),
            "macros": {name: _as_macro(value) for name, value in macros.items()},
            "without_macro": self._without_macro + unused,
            "shared_bytes": _count("smem_args", self._shared_bytes(config)),
            "compiler_options": self._options,
            "grid": self.geometry.grid(config),
            "block": block,
        }

    @staticmethod
    def _define(value: object, config: dict[str, Any]) -> object:
        if callable(value):
            return value(dict(config))
        return _with_values(value, config) if isinstance(value, str) else value
