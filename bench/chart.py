"""Draws ewise and the best peer on each workload, from the JSON that kernels.py writes."""

import argparse
import json
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from session import best_peer, rate

BAR = 0.4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", type=Path)
    parser.add_argument("chart", type=Path, help="an .svg or .png file to write")
    options = parser.parse_args()
    report = json.loads(options.figures.read_text())
    rows, places = report["rows"], range(len(report["rows"]))

    figure = Figure(figsize=(8, 1.2 + 0.34 * len(rows)), layout="constrained")
    axes = figure.subplots()
    ours = [rate(row, "ewise") for row in rows]
    theirs = [rate(row, best_peer(row)) for row in rows]
    axes.barh([y - BAR / 2 for y in places], ours, BAR, color="#1f6fb4", label="ewise")
    bars = axes.barh([y + BAR / 2 for y in places], theirs, BAR, color="#c4c4c4", label="best peer")
    names = [best_peer(row) if speed else "" for row, speed in zip(rows, theirs, strict=True)]
    axes.bar_label(bars, names, label_type="center", fontsize=7)
    axes.axvline(report["copy_rate"], color="black", linestyle="--", lw=1, label="device copy")
    axes.set_yticks(places, [row["name"] for row in rows])
    axes.set(xlabel=f"GB/s on {report['device']}", ylim=(len(rows) - 0.4, -0.6))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    # The same figures give the same file.
    with matplotlib.rc_context({"svg.hashsalt": "ewise", "svg.fonttype": "none"}):
        figure.savefig(options.chart, metadata={"Date": None})


if __name__ == "__main__":
    main()
