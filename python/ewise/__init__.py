"""Compiles NumPy-style array expressions into fused kernels, and runs them.

>>> ewise.evaluate("a * x + y", a=2, x=x, y=y)
"""

import math
import sys
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Unpack

from ._core import VERSION as __version__
from ._core import wait
from ._errors import (
    AllocationError,
    ArgumentError,
    BoundsError,
    CompilerError,
    DeviceError,
    DtypeError,
    Error,
    NoDeviceError,
    ParseError,
    RangeError,
    UnknownNameError,
)
from ._program import Options, Program, Stage, cached_program

__all__ = [
    "AllocationError",
    "ArgumentError",
    "BoundsError",
    "CompilerError",
    "DeviceError",
    "DtypeError",
    "Error",
    "NoDeviceError",
    "Options",
    "ParseError",
    "Program",
    "RangeError",
    "UnknownNameError",
    "__version__",
    "compile",
    "evaluate",
    "explain",
    "wait",
]

_CONSTANTS = {"pi": math.pi, "inf": math.inf, "nan": math.nan}


def compile(text: str, /, **options: Unpack[Options]) -> Program:
    """Parses a program into a callable."""
    return Program(text, **options)


def evaluate(
    text: str,
    /,
    local_dict: Mapping[str, Any] | None = None,
    global_dict: Mapping[str, Any] | None = None,
    out: Any = None,
    *,
    casting: Literal["no", "equiv", "safe", "same_kind", "unsafe"] = "same_kind",
    **keywords: Any,
) -> Any:
    """Runs a program and returns its result, or a tuple of several.

    A keyword is an option of `compile`, or else an input. Other inputs come from the two mappings.
    With no keyword inputs, these default to the caller's variables, as in NumExpr.
    """
    program = _take_program(text, keywords)
    if not keywords:
        caller = sys._getframe(1)
        local_dict = caller.f_locals if local_dict is None else local_dict
        global_dict = caller.f_globals if global_dict is None else global_dict
    if local_dict is not None or global_dict is not None:
        keywords = _look_up(program, [global_dict, local_dict]) | keywords
    return program(keywords, out=out, casting=casting)


def explain(
    text: str,
    mapping: Mapping[str, Any] | None = None,
    /,
    *,
    stage: Stage = "tour",
    **keywords: Any,
) -> str:
    """Shows one stage of compilation. An input is a value, or a type such as "f32[n, 3]"."""
    return _take_program(text, keywords).explain(mapping, stage=stage, **keywords)


def _take_program(text: str, keywords: dict[str, Any]) -> Program:
    """Removes the options from `keywords`, and compiles with them."""
    if Options.__optional_keys__.isdisjoint(keywords):
        return cached_program(text, ())
    names = keywords.keys() & Options.__optional_keys__
    options = {name: keywords.pop(name) for name in sorted(names)}
    if options.get("trace"):
        return Program(text, **options)
    return cached_program(text, tuple(options.items()))


def _look_up(program: Program, mappings: Sequence[Mapping[str, Any] | None]) -> dict[str, Any]:
    """The program's inputs; a later mapping hides an earlier one."""
    scopes = [mapping for mapping in mappings if mapping is not None]
    found = {name: scope[name] for scope in scopes for name in program.inputs if name in scope}
    # A variable that hides a constant is passed on, so that the library refuses it.
    for scope in scopes:
        for name, constant in _CONSTANTS.items():
            if name in scope and program._uses_constant(name) and not _is(scope[name], constant):
                found[name] = scope[name]
    return found


def _is(value: object, constant: float) -> bool:
    return isinstance(value, float) and value.hex() == constant.hex()
