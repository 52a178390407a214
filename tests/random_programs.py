"""Makes a random program from a seed, with its arrays and NumPy's answers."""

import functools
import math
import random
import warnings
from dataclasses import dataclass, field, replace

import ml_dtypes
import numpy as np
import oracle
from oracle import DTYPES, NAMES, Term, Unsuitable, require

MOST_ELEMENTS = 300_000
MARGIN = 64  # elements on each side of an array; no call may change them
MOST_STEPS = 7

# Spelling, NumPy's function, the kinds that it takes, and its ULP bound: 0 is exact and still
# passes errors on, and None takes only exact operands.
BASIC = [
    ("({} + {})", np.add, "biufc", 0),
    ("({} - {})", np.subtract, "iufc", 0),
    ("({} * {})", np.multiply, "biufc", 0),
]
OPERATIONS = [
    *BASIC * 8,
    *[("({} / {})", np.divide, "biufc", 0)] * 3,
    ("(-{})", np.negative, "iufc", 0),
    ("abs({})", np.abs, "biufc", 0),
    ("sqrt({})", np.sqrt, "biuf", 0),
    ("conj({})", np.conj, "c", 0),
    ("({} ** 2)", lambda x: np.square(x), "iuf", 0),
    ("({} ** 0.5)", lambda x: np.sqrt(x), "f", 0),
    ("({} ** 3)", lambda x: np.power(x, 3), "iu", None),
    ("({} ** {})", np.power, "u", None),
    ("({} // {})", np.floor_divide, "iuf", None),
    ("({} % {})", np.remainder, "iuf", None),
    ("({} << {})", np.left_shift, "iu", None),
    ("({} >> {})", np.right_shift, "iu", None),
    ("({} & {})", np.bitwise_and, "biu", None),
    ("({} | {})", np.bitwise_or, "biu", None),
    ("({} ^ {})", np.bitwise_xor, "biu", None),
    ("(~{})", np.invert, "biu", None),
    ("({} == {})", np.equal, "biufc", None),
    ("({} != {})", np.not_equal, "biufc", None),
    ("({} < {})", np.less, "biuf", None),
    ("({} <= {})", np.less_equal, "biuf", None),
    ("({} > {})", np.greater, "biuf", None),
    ("({} >= {})", np.greater_equal, "biuf", None),
    ("({} and {})", np.logical_and, "biuf", None),
    ("({} or {})", np.logical_or, "biuf", None),
    ("(not {})", np.logical_not, "biuf", None),
    ("minimum({}, {})", oracle.order_zeros(np.minimum, np.any), "biuf", None),
    ("maximum({}, {})", oracle.order_zeros(np.maximum, np.all), "biuf", None),
    ("clip({}, 1, 50)", lambda x: np.clip(x, 1, 50), "iuf", None),
    ("fmod({}, {})", np.fmod, "iuf", None),
    ("(+real({}))", np.real, "c", None),
    ("(+imag({}))", np.imag, "c", None),
    *[(f"{f}({{}})", getattr(np, f), "f", None) for f in ("floor", "ceil", "trunc", "round")],
    *[(f"{f}({{}})", getattr(np, f), "iuf", None) for f in ("sign", "isnan", "isfinite")],
    *[(f"{f}({{}})", getattr(np, f), "biufc", 8) for f in ("exp", "exp", "sin", "cos")],
    *[(f"{f}({{}})", getattr(np, f), "biuf", 5) for f in ("tanh", "log", "log1p", "arctan")],
    ("hypot({}, {})", np.hypot, "f", 5),
    ("pow({}, {})", np.power, "f", 6),
]
REDUCTIONS = ["sum"] * 4 + ["max", "mean"] * 2 + ["min", "prod", "any", "all", "argmin", "argmax"]


@dataclass
class Array:
    """A view of one of the case's buffers. Its start and strides count elements."""

    buffer: int
    dtype: np.dtype
    start: int
    shape: tuple
    strides: tuple

    def within(self, memory):
        size = self.dtype.itemsize
        strides = [stride * size for stride in self.strides]
        return np.ndarray(self.shape, self.dtype, memory, self.start * size, strides)

    def flipped(self, axis):
        strides = tuple(-s if k == axis else s for k, s in enumerate(self.strides))
        last = max(self.shape[axis] - 1, 0) * self.strides[axis]
        return replace(self, start=self.start + last, strides=strides)

    def __repr__(self):
        place = f"element {self.start - MARGIN} of buffer {self.buffer}"
        return f"{NAMES[self.dtype]}{list(self.shape)} strides {list(self.strides)} at {place}"


@dataclass
class Case:
    lines: list = field(default_factory=list)
    buffers: list = field(default_factory=list)  # of bytes
    inputs: dict = field(default_factory=dict)  # name to Array or number
    out: dict = field(default_factory=dict)  # name to Array
    expected: dict = field(default_factory=dict)  # name to Term

    @property
    def text(self):
        return "; ".join(self.lines)


class Maker(random.Random):
    """Each step extends the latest term, so that little of a program is dead."""

    def __init__(self, seed):
        super().__init__(seed)
        self.data = np.random.default_rng(self.getrandbits(64))
        self.case, self.terms = Case(), []
        common = ["f32"] * 5 + ["f16", "u8", "i32", "f64"] * 2
        self.dtypes = [DTYPES[self.choice([*DTYPES, *common])] for _ in range(self.randint(1, 3))]
        # Half of all programs have only dense, aligned arrays, which the tuned schedule needs.
        self.untidiness = self.choice([0, 0, 0.3, 0.8])
        self.edge_share = self.choice([0, 0, 0.0002, 0.1])

    def chance(self, probability):
        return self.random() < probability

    # ---- Arrays ----

    def draw_shape(self):
        def row():
            whole = self.choice([4, 8, 16, 64, 256]) * self.randint(1, 4)
            return self.choice([whole, whole, whole + 2, self.randint(5, 300)])

        def small():
            return self.randint(2, 4)

        def rest(taken):
            return self.randint(1, max(self.choice([600, 12_000, 70_000]) // taken, 2))

        width = row()
        shapes = [
            *[(rest(1),), (rest(1024) * 1024,)] * 2,
            *[(rest(width), width)] * 6,
            (self.randint(60, 200), self.randint(60, 200)),
            (small(), self.choice([rest(3), 4096, 20_000])),
            (rest(3), small()),
            (rest(3 * width), width, small()),
            (small(), rest(3 * width), width),
            (small(), rest(9 * width), width, small()),
            tuple(self.choice([0, 1, 1, 2, 3, 7]) for _ in range(self.randint(0, 5))),
            tuple(self.randint(1, 9) for _ in range(self.randint(0, 4))),
        ]
        return self.choice(shapes)

    def draw_values(self, dtype, count):
        kind = oracle.kind_of(dtype)
        if kind == "b":
            return self.data.random(count) < self.choice([0.5, 0.5, 0.001, 0.999])
        if kind == "c":
            return self.draw_values(np.finfo(dtype).dtype, 2 * count).view(dtype)
        if kind == "f":
            limits = ml_dtypes.finfo(dtype)
            edges = [0.0, -0.0, 1, -1, np.inf, -np.inf, np.nan, limits.max]
            edges = np.array([*edges, limits.smallest_subnormal], float)
            values = self.data.normal(self.choice([0, 3]), self.choice([1, 1, 30]), count)
        else:
            limits = np.iinfo(dtype)
            edges = np.array([0, 1, limits.min, limits.max, limits.max - 1], dtype)
            reach = self.choice([9, 100, limits.max])
            values = self.data.integers(max(limits.min, -reach), reach, count, dtype, True)
        at_edge = self.data.random(count) < self.edge_share
        return np.where(at_edge, self.data.choice(edges, count), values).astype(dtype)

    def draw_array(self, dtype, shape, values=None):
        def untidy(share):
            return self.chance(self.untidiness * share)

        axes = list(range(len(shape)))
        if untidy(0.4):
            self.shuffle(axes)
        strides, count = [0] * len(shape), 2 if untidy(0.2) else 1
        for axis in reversed(axes):
            strides[axis] = count
            count *= max(shape[axis], 1) + (self.choice([1, 3, 16]) if untidy(0.2) else 0)
        start = MARGIN + (self.randint(1, 7) if untidy(0.6) else 0)
        array = Array(len(self.case.buffers), dtype, start, tuple(shape), tuple(strides))
        for axis in axes:
            array = array.flipped(axis) if untidy(0.15) else array
        self.case.buffers.append(self.draw_values(dtype, start + count + MARGIN).view("u1"))
        if values is not None:
            array.within(self.case.buffers[-1])[...] = values
        return array

    def new_input(self, shape, dtype=None, values=None):
        require(math.prod(shape) <= MOST_ELEMENTS)
        name = f"x{len(self.case.inputs)}"
        array = self.draw_array(dtype or self.choice(self.dtypes), shape, values)
        if shape and self.chance(self.untidiness * 0.05):
            array.strides = (0, *array.strides[1:])
        self.case.inputs[name] = array
        return Term(name, array.within(self.case.buffers[-1]), is_view=True)

    # ---- Operands ----

    def number(self, beside):
        numbers = [1, 2, 3, 7, 9, 100]
        numbers += {"i": [-3], "f": [-2, 0.5, 0.1, -1.5] * 2, "c": [0.5, 2j]}.get(beside.kind, [])
        number = self.choice([*numbers, 2.5])
        if self.chance(0.6):
            return Term(f"({number})" if str(number)[0] == "-" else str(number), number)
        name = f"x{len(self.case.inputs)}"
        self.case.inputs[name] = number
        return Term(name, number)

    def partner(self, term, weak=True):
        """Something that broadcasts to the term's shape."""
        shape, draw = term.shape, self.random()
        fitting = [t for t in self.terms if t.shape == shape and t is not term]
        if draw < 0.2 and weak:
            return self.number(term)
        if draw < 0.35 and fitting:
            return self.choice(fitting)
        if draw < 0.55:
            kept = shape[self.randint(0, len(shape)) :] if self.chance(0.5) else shape
            return self.new_input([1 if self.chance(0.35) else n for n in kept])
        if draw < 0.63:
            return self.view(self.new_input(shape[::-1]), ".T")
        if draw < 0.68 and shape:
            return self.view(self.new_input([*shape[:-1], shape[-1] + 3]), "[..., 1:-2]")
        if draw < 0.71 and shape:
            return Term(f"arange({shape[-1]})", np.arange(shape[-1]))
        return self.new_input(shape)

    def view(self, term, suffix):
        return oracle.move(term.text + suffix, eval(f"lambda x: x{suffix}"), [term], True)

    def apply(self, operation, *operands):
        spelling, function, kinds, ulps = operation
        require(all(term.kind in kinds or (term.weak and term.kind == "i") for term in operands))
        text = spelling.format(*(term.text for term in operands))
        rounds = function in (np.multiply, np.divide, np.abs)
        if rounds and any(term.kind == "c" for term in operands):
            ulps = 6
        if ulps is None or (ulps == 0 and all(term.error is None for term in operands)):
            return oracle.exact(text, function, operands)
        return oracle.smooth(text, function, operands, ulps)

    def combine(self, terms):
        return functools.reduce(lambda a, b: self.apply(self.choice(BASIC), a, b), terms)

    # ---- Steps ----

    def elementwise(self, term):
        operation = self.choice(OPERATIONS)
        operands = [term] + [self.partner(term) for _ in range(operation[0].count("{}") - 1)]
        self.shuffle(operands)
        return self.apply(operation, *operands)

    def cast(self, term):
        return oracle.cast(term, self.choice([*self.dtypes * 4, *DTYPES.values()]))

    def select(self, term):
        tested = self.partner(term, weak=False)
        test = self.apply(("({} > 1)", lambda x: np.greater(x, 1), "biuf", None), tested)
        other = self.partner(term)
        spelling = self.choice(["where({0}, {1}, {2})", "({1} if {0} else {2})"])
        text = spelling.format(test.text, term.text, other.text)
        require(term.error is None or not other.weak)
        return oracle.move(text, lambda a, b: np.where(test.value, a, b), [term, other])

    def slice(self, term):
        pieces = [":", ":", ":", "1:", ":-1", "2:-1", "::2", "::-1", "1::3", "-5::-2", "0", "-1"]
        indexes = [self.choice(pieces) for _ in term.shape]
        if self.chance(0.2) or not indexes:
            indexes.insert(self.randint(0, len(indexes)), "None")
        return self.view(term, f"[{', '.join(indexes)}]")

    def transpose(self, term):
        require(len(term.shape) > 1)
        axes = tuple(self.sample(range(len(term.shape)), len(term.shape)))
        text = f"transpose({term.text}, {axes})"
        return oracle.move(text, lambda x: np.transpose(x, axes), [term], True)

    def stencil(self, term):
        widths = [self.choice([0, 1, 2, 2, 2, 4]) if n > 4 else 0 for n in term.shape]
        require(any(widths))

        def tap():
            starts = [self.randint(0, width) for width in widths]
            slices = (f"{s or ''}:{s - w or ''}" for s, w in zip(starts, widths, strict=True))
            return self.view(term, f"[{', '.join(slices)}]")

        return self.combine([tap() for _ in range(self.choice([2, 3, 5, 9]))])

    def channels(self, term):
        require(term.shape and 2 <= term.shape[-1] <= 4)
        picked = self.sample(range(term.shape[-1]), self.randint(2, term.shape[-1]))
        return self.combine([self.view(term, f"[..., {k}]") for k in picked])

    def reduce(self, term):
        name, rank = self.choice(REDUCTIONS), len(term.shape)
        require(rank)
        several = tuple(self.sample(range(rank), self.randint(1, rank)))
        axis = self.choice([None, -1, -1, 0, self.randrange(rank), several])
        axes = {} if axis is None else {"axis": axis}
        if self.chance(0.5):
            axes["keepdims"] = True
        words = [f"{key}={value}" for key, value in axes.items()]
        text = f"{name}({', '.join([term.text, *words])})"
        if self.chance(0.2):
            text = f"{term.text}.{name}({', '.join(words)})"
        reduced = oracle.reduce(text, name, term, **axes)
        return self.combine([term, reduced]) if "keepdims" in axes and self.chance(0.8) else reduced

    def stack(self, term):
        parts = [term] + [self.elementwise(term) for _ in range(self.randint(1, 3))]
        axis = self.choice([-1, -1, self.randint(0, len(term.shape))])
        text = f"stack([{', '.join(part.text for part in parts)}], axis={axis})"
        return oracle.move(text, lambda *values: np.stack(values, axis), parts)

    def look_up(self, term):
        """The term picks from a new table, or new indexes pick from the term."""
        if term.kind in "iu" and self.chance(0.7):
            table = self.new_input(self.choice([[256], [256, 3], [300]]))
            indexes = [oracle.cast(term, DTYPES[self.choice(["u8", "i8"])])]
        else:
            require(term.shape and min(term.shape))
            table, shape = term, self.choice([[self.randint(1, 3000)], [7, 33], []])
            indexes = [
                self.new_input(
                    shape, DTYPES[self.choice(["i32", "i64"])], self.data.integers(-n, n, shape)
                )
                for n in term.shape[: self.randint(1, 2)]
            ]
            require(math.prod([*shape, *term.shape[len(indexes) :]]) <= MOST_ELEMENTS)
        text = f"{table.text}[{', '.join(index.text for index in indexes)}]"
        return oracle.move(text, lambda x: x[tuple(i.value for i in indexes)], [table])

    def attempt(self, step, term):
        """Takes a step, or leaves no trace and returns None."""
        inputs, buffers = dict(self.case.inputs), list(self.case.buffers)
        try:
            made = step(term)
            require(made.value.size <= MOST_ELEMENTS)
            return made
        except (Unsuitable, TypeError, ValueError, OverflowError, IndexError):
            self.case.inputs, self.case.buffers = inputs, buffers
            return None

    def extend(self):
        steps = [self.elementwise] * 14 + [self.reduce, self.channels] * 3
        steps += [self.cast, self.stencil] * 2
        steps += [self.select, self.slice, self.transpose, self.stack, self.look_up]
        while not (made := self.attempt(self.choice(steps), self.terms[-1])):
            pass
        name = f"t{len(self.terms)}"
        self.case.lines.append(f"{name} = {made.text}")
        self.terms.append(replace(made, text=name))

    # ---- Results ----

    def writable_like(self, term):
        """The inputs that could hold a term."""
        return [
            (name, array)
            for name, array in self.case.inputs.items()
            if isinstance(array, Array)
            and (array.dtype, array.shape) == (term.value.dtype, term.shape)
            and all(array.strides)
        ]

    def update(self, term):
        require(term.shape)
        if not self.writable_like(term) or self.chance(0.3):
            self.new_input(term.shape, term.value.dtype)
        name, array = self.choice(self.writable_like(term))
        target = Term(name, array.within(self.case.buffers[array.buffer]))
        if self.chance(0.5):
            operation = self.choice(BASIC)
            made = self.apply(operation, target, term)
            line = f"{name} {operation[0].split()[1]}= {term.text}"
        else:
            part, source = self.choice([("...", "..."), ("1:-1", "2:"), ("::-1", ":")])

            def assign(old, new):
                old = old.copy()
                exec(f"old[{part}] = new[{source}]", {"old": old, "new": new})
                return old

            made = oracle.move("", assign, [target, term])
            line = f"{name}[{part}] = {term.text}[{source}]"
        self.case.lines.append(line)
        self.case.expected[name] = made
        return made

    def destination(self, term):
        """A new array; or one that is, shifts, reverses or transposes an input."""
        taken = {array.buffer for array in self.case.out.values()}
        taken |= {self.case.inputs[n].buffer for n in self.case.expected if n in self.case.inputs}
        free = [array for _, array in self.writable_like(term) if array.buffer not in taken]
        if not (free and term.shape and self.chance(0.5)):
            return self.draw_array(term.value.dtype, term.shape)
        array = self.choice(free)
        overlaps = [array, array, array.flipped(0)]
        overlaps += [replace(array, start=array.start + shift) for shift in (1, -16)]
        if array.shape == array.shape[::-1]:
            overlaps += [replace(array, strides=array.strides[::-1])] * 2
        return self.choice(overlaps)

    def finish(self, all_out):
        case, results = self.case, [self.terms[-1]]
        others = self.terms[1:-1]
        if others and self.chance(0.35):
            results += self.sample(others, min(len(others), self.randint(1, 2)))
        if self.chance(0.15) and self.attempt(self.update, results[0]):
            results = [term for term in results[1:] if not term.is_view]  # a view would see it
        if results:
            case.lines.append(f"return {', '.join(term.text for term in results)}")
        for term in results:
            case.expected[term.text] = term
            destination = self.destination(term)
            if self.chance(0.5) or all_out:
                case.out[term.text] = destination


def make_case(seed, most_steps=MOST_STEPS, all_out=False):
    """Fewer steps give the beginning of the same program."""
    maker = Maker(seed)
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        maker.terms.append(maker.new_input(maker.draw_shape()))
        for _ in range(min(maker.randint(1, MOST_STEPS), most_steps)):
            maker.extend()
        maker.finish(all_out)
    return maker.case
