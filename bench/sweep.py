"""Looks for cliffs: times seeded random programs, dtypes, shapes and layouts beside the peers."""

import itertools
import math
import random
import statistics
import sys
import time

from session import Row, Session, best_peer, common_options, lead, rate
from tables import print_table
from workloads import Array, Workload

# Each stays small and smooth on small operands, so that all libraries agree on the result.
FLOAT_FORMS = [
    "({} + {})",
    "({} - 0.125*{})",
    "({} * {})",
    "({} / (2 + abs({})))",
    "(tanh({}) * {})",
    "(sin({}) + {})",
    "(sqrt(1 + abs({})) - {})",
    "(exp(-abs({})) * {})",
    "maximum({}, {})",
]
INTEGER_FORMS = ["({} + {})", "({} * 3 - {})", "({} ^ {})", "(({} >> 2) & {})", "({} // 7 + {})"]
COMPUTED_IN = {"f16": "f32", "f32": "f32", "f64": "f64", "u8": "i32", "i16": "i32", "i64": "i64"}


def random_shape(draw: random.Random, sizes: list[int]) -> list[int]:
    """Some axes are thin, and the others share what is left of the size."""
    size = math.exp(draw.uniform(*map(math.log, sizes)))
    thin = [draw.choice([2, 3, 4, 5, 7, 17]) for _ in range(draw.choice([0, 0, 1, 2]))]
    weights = [draw.uniform(1, 3) for _ in range(draw.randint(1, 3))]
    rest = size / math.prod(thin)
    long = [max(2, int(rest ** (weight / sum(weights)))) for weight in weights]
    shape = thin + [n - n % 16 if n > 16 and draw.random() < 0.4 else n for n in long]
    draw.shuffle(shape)
    return shape


def random_operand(
    draw: random.Random, name: str, shape: list[int], full: bool
) -> tuple[str, list[int]]:
    """A view that broadcasts to `shape`, and the shape of the array beneath it."""
    layout = draw.choice(["dense"] * 3 + ["transposed", "shifted", "strided"] + ["broadcast"] * 3)
    if layout == "broadcast" and not full:
        return name, [n if draw.random() < 0.5 else 1 for n in shape]
    if layout == "transposed" and len(shape) > 1:
        axes = draw.sample(range(len(shape)), len(shape))
        return f"transpose({name}, {tuple(axes)})", [shape[axes.index(k)] for k in range(len(axes))]
    if layout == "shifted":
        return f"{name}[..., 1:]", [*shape[:-1], shape[-1] + 1]
    if layout == "strided":
        return f"{name}[..., ::2]", [*shape[:-1], shape[-1] * 2]
    return name, shape


def random_workload(seed: int, case: int, sizes: list[int]) -> Workload:
    draw = random.Random(f"{seed}/{case}")
    dtype = draw.choice(["f32", "f32", *COMPUTED_IN])
    wide, shape = COMPUTED_IN[dtype], random_shape(draw, sizes)
    is_float = dtype.startswith("f")
    inputs, operands = {}, []
    for name in "abc"[: draw.randint(1, 3)]:
        view, stored = random_operand(draw, name, shape, full=name == "a")
        inputs[name] = Array(dtype, tuple(stored), *((0.25, 1) if is_float else (0, 256)))
        operands.append(view if wide == dtype else f"{wide}({view})")

    text = operands[0]
    for operand in operands[1:] + draw.choices(operands, k=draw.randint(len(operands) == 1, 3)):
        text = draw.choice(FLOAT_FORMS if is_float else INTEGER_FORMS).format(text, operand)
    if draw.random() < 0.25:
        axis = draw.choice([None, *range(len(shape))])
        text = (
            f"{draw.choice(['sum', 'max'])}(abs({text}){'' if axis is None else f', axis={axis}'})"
        )
    elif wide != dtype:
        text = f"{dtype}({text}{'' if is_float else ' & 255'})"
    return Workload(f"case {case}", text, inputs)


def microseconds(row: Row, peer: str) -> str:
    return f"{row['results'][peer]['seconds'] * 1e6:.1f}"


def summarise(rows: list[Row], peers: list[str], worst: int) -> None:
    ranked = sorted(
        ((ratio, row) for row in rows if (ratio := lead(row))), key=lambda pair: pair[0]
    )
    if not ranked:
        slowest = sorted(rows, key=lambda row: rate(row, "ewise"))[:worst]
        print(f"The slowest of {len(rows)} cases:", *(row["name"].split()[1] for row in slowest))
        return
    mean = statistics.geometric_mean(ratio for ratio, _ in ranked)
    print(f"\nOver {len(ranked)} cases ewise runs at {mean:.2f}x the best peer, in geometric mean.")
    for peer in ["ewise", *peers]:
        if firsts := [row["results"][peer]["first_call"] for row in rows if rate(row, peer)]:
            print(f"A first call of {peer} takes {statistics.geometric_mean(firsts) * 1e3:.0f} ms.")
    print()
    print_table(
        ["The worst cases", "ratio", "ewise, us", "GB/s", "best peer, us"],
        (
            [
                f"{row['name']}: `{row['text']}` {row['inputs']}",
                f"{ratio:.2f}x",
                microseconds(row, "ewise"),
                f"{rate(row, 'ewise'):.0f}",
                f"{microseconds(row, best_peer(row))} ({best_peer(row)})",
            ]
            for ratio, row in ranked[:worst]
        ),
    )


def main() -> int:
    parser = common_options(__doc__, peers="torch.compile,cupy")
    parser.add_argument("cases", nargs="*", type=int, help="run only these cases of the seed")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=120, help="start no case after this")
    parser.add_argument("--worst", type=int, default=10, help="how many cases to list")
    parser.add_argument("--sizes", type=int, nargs=2, default=[1000, 2**28], metavar="ELEMENTS")
    options = parser.parse_args()
    deadline = time.monotonic() + options.seconds
    with Session(options) as session:
        for case in options.cases or itertools.count():
            if time.monotonic() > deadline:
                break
            session.run(random_workload(options.seed, case, options.sizes))
        summarise(session.report["rows"], options.peers, options.worst)
        return session.print_failures()


if __name__ == "__main__":
    sys.exit(main())
