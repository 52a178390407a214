"""Fails each driver call of each kernel in turn. Arguments: the fake driver and a ptx library."""

import ctypes
import itertools
import sys

from cases import Array, cases
from harness import Library

driver = ctypes.CDLL(sys.argv[1])
library = Library(sys.argv[2])
countdown, held = (ctypes.c_int.in_dll(driver, name) for name in ("calls_until_failure", "held"))

for name, *arguments in cases(100):
    values = [a.before.copy() if isinstance(a, Array) else a for a in arguments]
    for failing in itertools.count(1):
        countdown.value = failing
        status = library.call(name, *values)
        reached, countdown.value = countdown.value <= 0, 0
        assert held.value <= 1, f"{name} holds more than its kernels after call {failing} failed"
        assert status == 2 * reached, f"{name} returned {status} after call {failing} failed"
        if not reached:
            break
    assert failing > 4, name
assert library.message(2) == "the fake driver failed"
