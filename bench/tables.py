"""Markdown tables."""

from collections.abc import Iterable, Sequence


def print_table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The first column is text and the others are figures."""
    for cells in [heading, ["---"] + ["---:"] * (len(heading) - 1), *rows]:
        print(f"| {' | '.join(cells)} |")
    print()
