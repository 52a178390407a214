"""Runs driver-API glue on the simulator, then fails each driver call of each kernel in turn.

Arguments: the fake driver, a library in ptx mode, and the same program's source in nvrtc mode.
"""

import ast
import ctypes
import itertools
import re
import sys
from pathlib import Path

from cases import Array, cases, check_cases, check_overlaps, check_refusals
from harness import Driver, Library


def simulate(fake, source_file):
    literals = re.search(r"ew_source\[\] =(.*?\");\n", Path(source_file).read_text(), re.S)[1]
    source = ast.literal_eval(f"({literals})")
    words = []
    for name, parameters in re.findall(r"__global__[^{]*\s(\w+)\(([^)]*)\) {", source):
        types = [re.sub(r"\w+$", "", text).strip().encode() for text in parameters.split(",")]
        words += [name.encode(), *types, None]
    fake.simulate(source.encode(), (ctypes.c_char_p * (len(words) + 1))(*words))


def check_failures(fake, library):
    countdown = ctypes.c_int.in_dll(fake, "calls_until_failure")
    held = ctypes.c_int.in_dll(fake, "held")
    for name, *arguments in cases(20):
        values = [a.before.copy() if isinstance(a, Array) else a for a in arguments]
        for failing in itertools.count(1):
            countdown.value = failing
            status = library.call(name, *values)
            reached, countdown.value = countdown.value <= 0, 0
            assert held.value <= 1, f"{name} holds more than its kernels after call {failing}"
            assert status == 2 * reached, f"{name} returned {status} after call {failing}"
            if not reached:
                break
        assert failing > 4, name
    assert library.message(2) == "the fake driver failed"


def main(fake_path, library_path, source_file):
    fake, library = ctypes.CDLL(fake_path), Library(library_path)
    simulate(fake, source_file)
    check_failures(fake, library)
    check_cases(library, [0, 1, 37], shifts=[(0,)])
    check_cases(library, [8400, 9001], Driver(), shifts=[(0,), (0, 1), (1, 0)])
    check_overlaps(library)
    check_refusals(library)


if __name__ == "__main__":
    main(*sys.argv[1:])
