"""CSV and TSV files as people save them."""

import io
import shlex
from fractions import Fraction

import numpy as np
import pytest

RANDOM = np.random.default_rng(0)
PRICES = np.array([1.5, -1234.25, 3])


@pytest.fixture
def run(cli):
    """Runs a program with `text` on standard input."""

    def with_text(text, *words, **options):
        data = text if isinstance(text, bytes) else text.encode()
        return cli("run", *words, "--device=cpu", input=data, text=False, **options)

    return with_text


@pytest.fixture
def check(run):
    def check_loaded(text, words, expected):
        loaded = np.load(io.BytesIO(run(text, *shlex.split(words), "-o", "-.npy").stdout))
        np.testing.assert_array_equal(loaded, expected, strict=True)

    return check_loaded


SPELLINGS = {
    "clean": "id,price\n1,1.5\n2,-1234.25\n3,3\n",
    "windows": "\ufeffprice,id\r\n1.5,1\r\n-1234.25,2\r\n3,3",
    "old mac": "id,price\r1,1.5\r2,-1234.25\r3,3\r",
    "quoted": '"id","price"\n"1","1.5"\n"",""\n"2","-1,234.25"\n"3"," 3 "\n',
    "semicolons": "id;price\n1;1,5\n2;-1.234,25\n3;3\n",
    "semicolons and points": "id;price\n1;1.5\n2;-1'234.25\n3;3\n",
    "quoted decimal commas": 'id,price\n1,"1,5"\n2,"−1\u202f234,25"\n3,3\n',
    "delimiter hint": "sep=;\nid;price\n1;1,5\n2;-1234,25\n3;3\n",
    "utf-16": "id\tprice\r\n1\t1.5\r\n2\t-1234.25\r\n3\t3\r\n".encode("utf-16"),
    "latin-1": "größe,price\né,1.5\nè,-1234.25\nü,3\n".encode("latin-1"),
    "title": "Sales, 2024\nprice\n,,\n\nid,price,\n1,1.5,\n,,\n2,-1234.25,\n\n3,3,\n,,\n",
    "text": 'note,price\n"a, ""b""\nc",1.5\n5" nail; x,-1234.25\n# 3,3\n',
    "padded": "id ,  Price ($) \n 1 , +1.5\n 2 , -1.23425E3\n 3 , 3.\n",
    "savetxt": "# id price\n1   1.5e+00\n2 -1234.25\n# note\n3 3\n",
    "one column": "Prices in 2024\nprice\n1.5\n-1234.25\n3\n",
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_spellings_give_the_clean_answer(check, name):
    check(SPELLINGS[name], "price -i -.csv", PRICES)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,2\n3,4\n", [[1, 2], [3, 4]]),
        ("Title\na,b\n1,\n3,4.5\n", [[1, np.nan], [3, 4.5]]),
        ("# made by a script\n1 2\n3 4\n", [[1, 2], [3, 4]]),
        ("Title\n\n1,5;2\n3;4\n", [[1.5, 2], [3, 4]]),
        ("120 200\n5 7\n", [[120, 200], [5, 7]]),
        ("120 200\n5\n", [120200, 5]),
        ("1\n2\n", [1, 2]),
        ("Sales in 2024\nprice\n1\n2\n", [1, 2]),
        ("1,2,3", [[1, 2, 3]]),
        ('x\n1\n""\nNA\n-inf\n', [1, np.nan, np.nan, -np.inf]),
        ("x\n18446744073709551615\n0\n", np.array([2**64 - 1, 0], "u8")),
        ("x\n-9223372036854775808\n9007199254740993\n", [-(2**63), 2**53 + 1]),
        ("x\nTRUE\nfalse\n", [True, False]),
        ("x\n-3\n(1+2.5j)\n-1e2j\n", [-3, 1 + 2.5j, -100j]),
    ],
)
def test_matrices_and_dtypes(check, text, expected):
    check(text, "x x=-.csv", np.array(expected))


def test_columns_by_header_or_number(check):
    text = "t,f(t),note\n1,2,a\n3,4,b\n"
    check(text, "x x=-.csv:f(t)", np.array([2, 4]))
    check(text, "x x=-.csv:1", np.array([1, 3]))
    check("2023,2024\n1,2\n", "x x=-.csv:2024", np.array([2]))
    check("1,2\n3,4\n", "x x=-.csv:2", np.array([2, 4]))
    check("name,a\nb,2\nc,3\n", "x x=-.csv:2", np.array([2, 3]))
    check("x,y\n", "x -i -.csv", np.zeros(0))


def test_columns_take_a_declared_float_dtype(run, check):
    check("x\n0.1\n2\n", "'kernel k(x: f32[n]) { x *= 2 }' -i -.csv", np.float32([0.2, 4]))
    assert b"declared" in run("1.5", "kernel k(x: i32[n]) { x *= 2 }", "x=-.csv", status=1).stderr


def test_decimal_option_settles_doubt(check):
    check("x;y\n1.234;1\n", "x -i -.csv --decimal point", np.array([1.234]))
    check("x;y\n1.234;1\n", "x -i -.csv --decimal comma", np.array([1234]))
    check("x\n1,5\n2\n", "x -i -.csv --decimal comma", np.array([1.5, 2]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\r\n1,2\r\n\r\n12%,3\r\n", "row 4, column 1 ('x'): '12%' is not a number"),
        ("x,y\n1,2\n\033[2J,3\n", "'?[2J' is not"),
        ("x,y\n0x10,2\n", "'0x10' is not"),
        ('x,y\n"1,234",2\n', "--decimal"),
        ("x;y\n1.234;2\n", "--decimal"),
        ("x\n1,5\n", "--decimal comma"),
        ("x;y\n1,5;2\n2,5;2\n3.5;2\n", "row 4, column 1"),
        ("x,y\n1,2\n3\n", "row 3 has 1 cell,"),
        ("x,y\n1,2\n1,234.5,6\n", "row 3 has 3 cells"),
        ('x,y\n1,"a\n2,b\n', "row 2 is never closed"),
        ("x\n120 200\n130 210\n", "row 2, column 1: '120 200' may be one number or several"),
        ("x,x\n1,2\n", "several columns"),
        ("x,y\n9007199254740993,1\n,2\n", "row 2, column 1 ('x'): no dtype"),
        ("x\n18446744073709551616\n", "no dtype"),
        ("a,b\n1,2\n", "has: a, b"),
        ("x\0\n", "not text"),
        ("", "no complete row"),
    ],
)
def test_doubtful_files_are_refused_with_the_place(run, text, message):
    assert message in run(text, "x", "-i", "-.csv", status=1).stderr.decode()


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("1,2o\n3,4\n", "row 1, column 2"),
        ("x\n#DIV/0!\n2\n", "row 2, column 1"),
        ("x\nabout 1\nabout 2\n3\n", "row 2, column 1"),
        ("x,y\n$1,$2\n3,4\n", "row 2, column 1"),
    ],
)
def test_spoilt_first_row_is_not_taken_for_a_header(run, text, place):
    assert place in run(text, "x", "x=-.csv", status=1).stderr.decode()


def test_long_files_read_alike_in_pieces(run, check):
    rows = 150_000
    body = "".join(f"{i},{'padding' * 2}\r\n" for i in range(rows))
    words = "x -i -.csv --threads=3"
    check(f'"x",y\n{body}', words, np.arange(rows))
    check(f"x,y\n{body}-0.5,a\n", words, np.append(np.arange(rows), -0.5))
    check(f'x,y\n7,"{body}"\n{body}', words, np.append(7, np.arange(rows)))
    for text in [f"x,y\n{body}first,a\n{body}second,a", f"x,y\n-1{body[1:]}{2**63 + 1},a"]:
        assert f"row {rows + 2},".encode() in run(text, *words.split(), status=1).stderr


def test_rows_of_totals_need_a_decision(run, check):
    text = "id,name,x\n1,a,1\n2,b,2\n,Total:,3\n"
    assert b"row 4, column 2 ('name')" in run(text, "x", "-i", "-.csv", status=1).stderr
    check(text, "x -i -.csv --totals skip", np.array([1, 2]))
    check(text, "x -i -.csv --totals keep", np.array([1, 2, 3]))


def test_floats_are_correctly_rounded(check):
    cells = ["0.12345678901234568", "1e-3", "9007199254740993.0", "4.9e-324", "0." + "3" * 400]
    for value in RANDOM.random(3000) * 10.0 ** RANDOM.integers(-12, 25, 3000):
        tie = (Fraction(value) + Fraction(np.nextafter(value, np.inf))) / 2
        scale = 18 - int(np.floor(np.log10(value)))
        cells += [repr(float(value)), f"{round(tie * Fraction(10) ** scale)}e{-scale}"]
    check("\n".join(cells), "x x=-.csv", np.array([float(cell) for cell in cells]))


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i8", "u8", "c16"])
def test_written_numbers_read_back_exactly(run, dtype):
    values = np.frombuffer(RANDOM.bytes(16_000), dtype)
    values = values[np.isfinite(values)]
    buffer = io.BytesIO()
    np.save(buffer, values)
    header, *cells = run(buffer.getvalue(), "x", "x=-.npy", "-o", "-.csv").stdout.decode().split()
    assert header == "out"
    assert np.loadtxt(cells, dtype).tobytes() == values.tobytes()


def test_written_floats_are_pythons(run):
    values = RANDOM.standard_normal(3000) * 10.0 ** RANDOM.integers(-14, 30, 3000)
    powers = np.append(10.0 ** np.arange(-20, 30), -(2.0 ** np.arange(-100, 100)))
    values = np.concatenate([values, values.round(3), powers, np.nextafter(powers, 0)])
    cells = list(map(repr, values.tolist()))
    assert run("\n".join(cells), "x", "x=-.csv", "-o", "-.csv").stdout.decode().split()[1:] == cells


def test_written_tables(run):
    done = run("", "x", "x=[[0.1, 2, -0.0], [1e16, 1e-5, nan]]", "-o", "-.tsv")
    assert done.stdout == b"0.1\t2.0\t-0.0\n1e+16\t1e-05\tnan\n"
    done = run(
        "x\n0.1\n", "small = f32(x); big = x > 0; return small, big", "-i", "-.csv", "-o", "-.csv"
    )
    assert done.stdout == b"small,big\n0.1,True\n"
