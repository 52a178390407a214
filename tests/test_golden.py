"""Each case of tests/golden/*.txt is a program beside the text that ewise makes of it.

A case is `== STAGE|run NAME=TYPE|NUMBER...`, the program, `--`, and the output or the error.
EWISE_UPDATE_GOLDEN=1 rewrites the expected text; read the difference before keeping it.
"""

import ast
import os
import re
from pathlib import Path

import ewise
import pytest

CASE = re.compile(r"^== (.*?)\n(.*?)\n--\n.*?(?=^== |\Z)", re.DOTALL | re.MULTILINE)


def outcome(heading, program):
    stage, *words = heading.split()
    pairs = (word.split("=") for word in words)
    inputs = {name: word if word[0].isalpha() else ast.literal_eval(word) for name, word in pairs}
    try:
        if stage == "run":
            return str(ewise.evaluate(program, inputs, {}, device="cpu"))
        return ewise.explain(program, stage=stage, **inputs).rstrip("\n")
    except ewise.Error as error:
        return f"{type(error).__name__}: {error}"


@pytest.mark.parametrize("name", ["syntax", "graphs", "errors", "cuda"])
def test_golden(name):
    path = Path(__file__).parent / "golden" / f"{name}.txt"
    expected = path.read_text(encoding="utf-8")
    cases = CASE.findall(expected)
    actual = "\n".join(f"== {head}\n{text}\n--\n{outcome(head, text)}\n" for head, text in cases)
    if os.getenv("EWISE_UPDATE_GOLDEN") == "1":
        path.write_text(actual, encoding="utf-8")
    assert cases
    assert actual == expected
