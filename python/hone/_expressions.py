"""What a caller gives as a Python expression over named values, or as a function of them."""

import ast
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from hone._errors import UsageError

Function = Callable[[dict[str, Any]], Any]


def _parse(argument: str, text: str) -> ast.Expression:
    try:
        return ast.parse(text.strip(), mode="eval")
    except (SyntaxError, ValueError, RecursionError) as error:
        raise UsageError(f"{argument}: {text!r} is not an expression: {error}") from None


def as_list(given: Any) -> list[Any]:
    """A single value counts as a list of one."""
    return [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)


def names_in(argument: str, text: str) -> set[str]:
    return {node.id for node in ast.walk(_parse(argument, text)) if isinstance(node, ast.Name)}


def function_of(argument: str, given: object) -> Function:
    """Anything but text and functions is a constant. `argument` is for messages."""
    if callable(given):
        return lambda values: given(dict(values))
    if not isinstance(given, str):
        return lambda _: given
    code = compile(_parse(argument, given), argument, "eval")

    def evaluate(values: Mapping[str, Any]) -> Any:
        try:
            return eval(code, dict(values))
        except (NameError, ArithmeticError, TypeError) as error:
            used = {name: values[name] for name in code.co_names if name in values}
            raise UsageError(f"{argument}: {given!r} fails for {used}: {error}") from None

    return evaluate
