"""Program: the extension's type, with named options, pickling and `explain`."""

import functools
import re
from collections.abc import Callable, Mapping
from numbers import Integral
from typing import Any, Literal, Self, TypedDict, Unpack, get_args

from . import _core
from ._errors import ArgumentError

# Each is in the order of its enumeration in ewise.h.
Device = Literal["auto", "gpu", "cpu", "sim"]
Schedule = Literal["tuned", "simple"]
Compiler = Literal["nvrtc", "nvcc", "driver"]
Stage = Literal["tour", "tokens", "ast", "ir", "plan", "cuda", "host", "ptx", "sass", "html"]


class Options(TypedDict, total=False):
    device: str | None
    kernel: str | None
    compiler: Compiler
    arch: str | None
    schedule: Schedule
    block: int
    fast_math: bool
    cache: bool
    threads: int
    memory_limit: int
    trace: Callable[[str], object] | None


def _choice(option: str, word: object, choices: Any) -> int:
    words = get_args(choices)
    if word not in words:
        raise ArgumentError(f"{option} is {word!r}, not one of {', '.join(map(repr, words))}")
    return words.index(word)


def _device(name: str | None) -> tuple[int, int]:
    """The device and its ordinal, each -1 where none is named."""
    if numbered := re.fullmatch(r"gpu:([0-9]{1,9})", str(name)):
        return _choice("device", "gpu", Device), int(numbered[1])
    return -1 if name is None else _choice("device", name, Device), -1


def _arch(name: str | None) -> int:
    if numbered := re.fullmatch(r"sm_([0-9]{2,3})", str(name)):
        return int(numbered[1])
    if name is not None:
        raise ArgumentError(f"arch is {name!r}, not a name like 'sm_90'")
    return 0


def _count(option: str, count: Any, bits: int = 31) -> int:
    if not isinstance(count, Integral) or not 0 <= int(count) < 2**bits:
        raise ArgumentError(f"{option} is {count!r}, not a whole number from 0 to 2**{bits} - 1")
    return int(count)


def _traced(trace: object) -> bool:
    if trace is not None and not callable(trace):
        raise ArgumentError(f"trace is {trace!r}, not a function such as print")
    return trace is not None


class Program(_core.Program):
    """A compiled program. Call it with its inputs in order, by keyword or in a dict.

    `out` names the destinations, and `casting` how results may be cast to them. Kernels are built
    when a call first needs them.
    """

    text: str
    options: Options

    def __new__(cls, text: str, /, **options: Unpack[Options]) -> Self:
        if unknown := sorted(options.keys() - Options.__optional_keys__):
            known = ", ".join(Options.__annotations__)
            raise ArgumentError(f"{unknown[0]!r} is not one of the options: {known}")
        self = super().__new__(
            cls,
            text,
            *_device(options.get("device")),
            options.get("kernel"),
            _choice("compiler", options.get("compiler", "nvrtc"), Compiler),
            _arch(options.get("arch")),
            _choice("schedule", options.get("schedule", "tuned"), Schedule),
            _count("block", options.get("block", 0)),
            options.get("fast_math", False),
            options.get("cache", True),
            _count("threads", options.get("threads", 0)),
            _count("memory_limit", options.get("memory_limit", 0), bits=63),
            _traced(options.get("trace")),
        )
        self.text, self.options = text, options
        return self

    def explain(
        self, mapping: Mapping[str, Any] | None = None, /, *, stage: Stage = "tour", **inputs: Any
    ) -> str:
        """Shows one stage of compilation. An input is a value, or a type such as "f32[n, 3]"."""
        found = {name: mapping[name] for name in self.inputs if mapping and name in mapping}
        return self._explain(_choice("stage", stage, Stage), found | inputs)

    def _trace(self, line: str) -> None:
        if trace := self.options.get("trace"):
            trace(line)

    def __reduce__(self) -> tuple[Any, ...]:
        return cached_program, (self.text, tuple(self.options.items()))

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self.options.items())
        return f"ewise.compile({self.text!r}{options})"


@functools.lru_cache(maxsize=256)
def cached_program(text: str, options: tuple[tuple[str, Any], ...]) -> Program:
    """Lets `evaluate`, and a worker that unpickles a program for each task, reuse its kernels."""
    return Program(text, **dict(options))
