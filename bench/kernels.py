"""Times kernels on device arrays beside the GPU libraries and a device copy, in GB/s.

Each input counts as read once and each result as written once. Every result is checked first.
"""

import sys

from session import Row, Session, common_options, lead, rate, rate_text
from tables import print_table
from workloads import EXTRA, MAIN

GROUPS = {"main": MAIN, "extra": EXTRA} | {each.name: [each] for each in MAIN + EXTRA}


def cells(row: Row, peers: list[str], copy_rate: float) -> list[str]:
    figures = [row["name"], rate_text(row, "ewise"), f"{rate(row, 'ewise') / copy_rate:.1%}"]
    if peers:
        figures.append(f"{ratio:.2f}x" if (ratio := lead(row)) else "")
    return figures + [rate_text(row, peer) for peer in peers]


def main() -> int:
    parser = common_options(__doc__, peers="all")
    parser.add_argument("names", nargs="*", help=f"main by default, or any of {' '.join(GROUPS)}")
    options = parser.parse_args()
    if unknown := set(options.names) - set(GROUPS):
        parser.error(f"there is no workload called {unknown.pop()}")
    with Session(options) as session:
        chosen = [each for name in options.names or ["main"] for each in GROUPS[name]]
        rows = [session.run(each.shrunk(options.shrink)) for each in chosen]
        copy_rate, peers = session.report["copy_rate"], options.peers
        print(f"\n{session.report['device']}: a device copy moves {copy_rate:.0f} GB/s.\n")
        print_table(
            ["GB/s", "ewise", "of the copy", *(["of the best peer"] if peers else []), *peers],
            (cells(row, peers, copy_rate) for row in rows),
        )
        return session.print_failures()


if __name__ == "__main__":
    sys.exit(main())
