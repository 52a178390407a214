"""Writes docs/functions.md from the table of operations and the errors in docs/ulp.json.

python scripts/function_reference.py                          only write the page
python scripts/function_reference.py gpu "NVIDIA H100"        measure that device first
"""

import json
import os
import sys
from pathlib import Path
from string import Template

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(ROOT / os.getenv("EWISE_BUILD", "build") / "python"), str(ROOT / "tests")]

from accuracy import OPERATIONS, operands, run_all  # noqa: E402
from oracle import DTYPES  # noqa: E402

PAGE, FIGURES = ROOT / "docs/functions.md", ROOT / "docs/ulp.json"
REAL, COMPLEX = ("f16", "bf16", "f32", "f64"), ("c64", "c128")
SAMPLES = 30_000
KINDS = {"b": "bool", "i": "integer", "f": "float", "c": "complex"}


def measure(device):
    """For each dtype, the worst error of each function that is not exact."""
    worst = {}
    for name in REAL + COMPLEX:
        inexact = [op for op in OPERATIONS.values() if op.bound(DTYPES[name])]
        inputs = operands(DTYPES[name], DTYPES[name], SAMPLES)
        # On the CPU, a function that has no vector version would keep the others from theirs.
        batches = [[op] for op in inexact] if device == "cpu" else [inexact]
        options = {"device": device, "schedule": "tuned" if device == "cpu" else "simple"}
        runs = (run for batch in batches for run in run_all(batch, inputs, **options))
        worst[name] = " ".join(
            f"{op.name}={float(errors.max()):.2f}" for op, _, _, errors, _ in runs
        )
    return worst


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def function_tables():
    sections = {}
    for op in OPERATIONS.values():
        kinds = ", ".join(word for kind, word in KINDS.items() if kind in op.kinds)
        row = [
            f"`{op.call()}`",
            op.alias and f"`{op.alias}`",
            kinds,
            op.rule.lower().replace("_", " "),
        ]
        sections.setdefault(op.heading, []).append(row)
    header = ["Function", "Also", "Computes in", "Rule"]
    return "\n\n".join(f"### {name}\n\n{table(header, rows)}" for name, rows in sections.items())


def error_table(figures, names):
    columns = {
        f"{device.upper()} {name}": dict(pair.split("=") for pair in measured["ulp"][name].split())
        for device, measured in figures.items()
        for name in names
    }
    rows = [
        [f"`{op.name}`", str(bound), *(column.get(op.name, "") for column in columns.values())]
        for op in OPERATIONS.values()
        if (bound := op.bound(DTYPES[names[-1]]))
    ]
    return table(["Function", "Bound", *columns], rows)


def page(figures):
    return Template((ROOT / "scripts/functions.md.in").read_text()).substitute(
        functions=function_tables(),
        samples=f"{SAMPLES:,}",
        machines="\n".join(
            f"- {key.upper()}: {value['machine']}" for key, value in figures.items()
        ),
        real=error_table(figures, REAL),
        complex=error_table(figures, COMPLEX),
    )


def main(arguments):
    if len(arguments) not in (0, 2):
        sys.exit(__doc__)
    figures = json.loads(FIGURES.read_text())
    if arguments:
        device, machine = arguments
        figures[device] = {"machine": machine, "ulp": measure(device)}
        FIGURES.write_text(json.dumps(figures, indent=1) + "\n")
    PAGE.write_text(page(figures))


if __name__ == "__main__":
    main(sys.argv[1:])
