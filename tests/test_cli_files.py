"""The command's array and image files, and outputs that appear whole or not at all."""

import io
import os
import resource
import signal
import struct
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest

RANDOM = np.random.default_rng(0)
MAPPED_LENGTH = 5_000_000  # of f32: enough for the output to be mapped


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(cli):
    return lambda *words, **options: cli("run", *words, "--device=cpu", **options)


@pytest.fixture
def load(run):
    def through_ewise(value):
        run("x", f"x={value}", "-o", "loaded.npy")
        return np.load("loaded.npy")

    return through_ewise


@pytest.fixture
def pillow():
    pytest.importorskip("PIL.ImageOps")
    return pytest.importorskip("PIL")


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def npy_bytes(header, data=b""):
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode() + data


def saved(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_every_dtype_and_byte_order_passes_through_npz(run, save):
    codes = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
    arrays = {
        f"x{c}": (RANDOM.uniform(0, 99, 5) * (1 + 2j if "c" in c else 1)).astype(c) for c in codes
    }
    order = "<" if save is np.savez else ">"
    stored = {name: a.astype(a.dtype.newbyteorder(order)) for name, a in arrays.items()}
    save("in.npz", unused=np.array(["text"]), **stored)
    run("return " + ", ".join(arrays), "-i", "in.npz", "-o", "out.npz")
    with np.load("out.npz") as results:
        for result, array in zip(results.values(), arrays.values(), strict=True):
            assert_same(result, array)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_versions_orders_and_shapes(load, version):
    cube = RANDOM.random((2, 3, 4))
    for array in [cube, np.asfortranarray(cube), np.array(2.5), np.zeros((0, 2**31 + 1))]:
        with open("x.npy", "wb") as file:
            np.lib.format.write_array(file, array, version)
        assert_same(load("x.npy"), array)


@pytest.mark.parametrize(
    "header",
    [
        "{u'descr': u'<f8', 'fortran_order': False, 'shape': (1L, 2L), }\n",
        '{"shape":(1,2),"fortran_order":False,"descr":"<f8"}'.ljust(501),
    ],
)
def test_python_2_long_and_unaligned_headers(load, header):
    Path("x.npy").write_bytes(npy_bytes(header, struct.pack("<2d", 1.5, -2)))
    assert_same(load("x.npy"), np.array([[1.5, -2]]))


def shaped(shape):
    return npy_bytes(f"{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}")


BAD_FILES = {
    "is empty": b"",
    "not a .npy": b"1,2,3\n4,5,6\n",
    "needs 128": saved(np.arange(9))[:40],
    "needs 200": saved(np.arange(9))[:-1],
    "version 4": b"\x93NUMPY\x04\x00\x00\x00",
    "Python objects": saved(np.array([{}])),
    "strings": saved(np.array(["a"])),
    "records": saved(np.zeros(1, "f4,i4")),
    "dates": saved(np.zeros(1, "M8[s]")),
    "damaged": shaped((-1,)),
    "too large": shaped((2**40, 2**40)),
    "more than 16": shaped((1,) * 17),
    "lacks 'descr'": npy_bytes("{}"),
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_bad_npy_is_refused_by_name(run, message):
    Path("x.npy").write_bytes(BAD_FILES[message])
    assert message in run("x", "x=x.npy", status=1).stderr


def test_npz_parts(run, load):
    with zipfile.ZipFile("d.npz", "w") as archive:
        for name, value in [("layer.0/w", 1.0), ("b", 2.0)]:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                entry.write(saved([value]))
    assert_same(load("d.npz:layer.0/w"), np.array([1.0]))
    assert "layer.0/w, b" in run("x", "x=d.npz", status=1).stderr
    assert "d.npz has: layer.0/w, b" in run("c", "-i", "d.npz", status=1).stderr
    assert "both" in run("b", "-i", "d.npz", "-i", "d.npz", status=1).stderr
    assert run("b", "b=[7.]", "-i", "d.npz").stdout.endswith("[7.]\n")
    whole = Path("d.npz").read_bytes()
    Path("d.npz").write_bytes(whole.replace(struct.pack("<d", 2), struct.pack("<d", 3)))
    assert "CRC" in run("b", "-i", "d.npz", status=1).stderr
    Path("d.npz").write_bytes(whole[:-30])
    assert "not a whole" in run("b", "-i", "d.npz", status=1).stderr


def test_results_find_their_files(run):
    words = ["s = x + 1; c = x * 2; return s, c", "x=[5]"]
    run(*words, "-o", "a.npy", "-o", "b.npy")
    assert (np.load("a.npy"), np.load("b.npy")) == (6, 10)
    assert run(*words, "-o", "c=a.npy").stdout == "s: i64[1]\n[6]\n" and np.load("a.npy") == 10
    run(*words, "-o", "c=both.csv", "-o", "s=./both.csv")
    assert Path("both.csv").read_text() == "c,s\n10,6\n"


def test_standard_streams_carry_files(run):
    done = run("x", "x=-.npy", "-o", "-.npy", input=saved([1.5, 2]), text=False)
    assert done.stdout == saved([1.5, 2])


@pytest.mark.parametrize(
    ("value", "file", "message"),
    [
        ("bf16([1])", "o.npy", "f32(...)"),
        ("bf16([1])", "o.npz", "f32(...)"),
        ("[[[1]]]", "o.csv", ".npz"),
        ("[[1.5]]", "o.png", "u8(...)"),
        ("u8([1])", "o.png", "[h, w]"),
        ("u8([[[1, 2]]])", "o.jpg", "[h, w, 3]"),
    ],
)
def test_results_that_a_format_cannot_hold(run, value, file, message):
    assert message in run("x", f"x={value}", "-o", file, status=1).stderr
    assert os.listdir() == []


@pytest.mark.parametrize("length", [6, MAPPED_LENGTH])
def test_update_spares_its_input_and_an_output_may_name_one(cli, device, length):
    if device == "sim" and length == MAPPED_LENGTH:
        pytest.skip("too slow to simulate")
    x = np.asfortranarray(np.arange(length, dtype="f4").reshape(2, -1))
    np.save("x.npy", x)
    cli("run", "x[1:] += 1", "x=x.npy", "-o", "y.npy", "--device", device)
    assert np.array_equal(np.load("x.npy"), x)
    assert np.array_equal(np.load("y.npy"), x + np.float32([[0], [1]]))
    cli("run", "x[::-1]", "x=x.npy", "-o", "x.npy", "--device", device)
    assert np.array_equal(np.load("x.npy"), x[::-1])


def test_replacing_keeps_links_and_permissions(run):
    Path("real.npy").write_text("old")
    Path("real.npy").chmod(0o640)
    Path("link.npy").symlink_to("real.npy")
    run("x", "x=[1.5]", "-o", "link.npy")
    assert Path("link.npy").is_symlink() and np.load("real.npy") == 1.5
    assert Path("real.npy").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("file", ["o.npy", "o.npz", "o.csv"])
@pytest.mark.parametrize("length", [400_000, MAPPED_LENGTH])
def test_full_disk_leaves_the_old_file(run, file, length):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    Path(file).write_text("old")
    done = run(f"f32(arange({length}))", "-o", file, preexec_fn=limit, status=1)
    assert f"cannot write {file}" in done.stderr
    assert os.listdir() == [file] and Path(file).read_text() == "old"


def test_failed_run_leaves_the_old_file(run):
    Path("o.npy").write_text("old")
    run("t[i]", "t=[1, 2]", "i=[0, 5]", "-o", "o.npy", status=1)
    assert os.listdir() == ["o.npy"] and Path("o.npy").read_text() == "old"


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_signal_leaves_the_old_file(build, ending):
    Path("o.npy").write_text("old")
    command = [build / "ewise", "run", "f32(arange(400000))", "--device=cpu"]
    with subprocess.Popen(
        [*command, "-o", "o.npy", "-o", "-.csv"],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(ending, signal.SIG_DFL),
    ) as process:
        process.stdout.read(1)  # the pipe fills, which holds the command between its two outputs
        assert len(os.listdir()) == 2
        process.send_signal(ending)
        assert process.wait() == -ending
    assert os.listdir() == ["o.npy"] and Path("o.npy").read_text() == "old"


@pytest.mark.parametrize("shape", [(5, 7), (5, 7, 2), (5, 7, 3), (5, 7, 4), "16 bits"])
def test_png_in_and_out(run, load, pillow, shape):
    dtype, shape = ("u2", (5, 7)) if shape == "16 bits" else ("u1", shape)
    pixels = RANDOM.integers(0, np.iinfo(dtype).max, shape, dtype)
    pillow.Image.fromarray(pixels).save("in.PNG")
    assert_same(load("in.PNG"), pixels)
    run("x", "x=loaded.npy", "-o", "out.png")
    np.testing.assert_array_equal(pillow.Image.open("out.png"), pixels)


def test_png_palettes_and_masks(run, load, pillow):
    photo = pillow.Image.fromarray(RANDOM.integers(0, 255, (5, 7, 3), "u1"))
    for stored, read in [("P", "RGB"), ("1", "L")]:
        photo.convert(stored).save("in.png")
        assert_same(load("in.png"), np.asarray(photo.convert(stored).convert(read)))
    run("x", "x=[[True, False]]", "-o", "mask.png")
    assert np.asarray(pillow.Image.open("mask.png")).tolist() == [[255, 0]]


def gradient():
    rows, columns = np.mgrid[:24, :40]
    return np.stack([rows * 9, columns * 6, rows + columns], axis=-1).astype("u1")


@pytest.mark.parametrize("orientation", range(1, 9))
def test_jpeg_is_read_upright(load, pillow, orientation):
    exif = pillow.Image.Exif()
    exif[0x112] = orientation
    pillow.Image.fromarray(gradient()).save("in.jpg", exif=exif, progressive=orientation % 2)
    expected = np.asarray(pillow.ImageOps.exif_transpose(pillow.Image.open("in.jpg")), int)
    np.testing.assert_allclose(load("in.jpg"), expected, atol=2)  # decoders may round differently


def test_jpeg_out(run, pillow):
    for pixels in [gradient(), gradient()[..., 0]]:
        np.save("x.npy", pixels)
        run("x", "x=x.npy", "-o", "out.jpeg")
        np.testing.assert_allclose(np.asarray(pillow.Image.open("out.jpeg"), int), pixels, atol=12)


@pytest.mark.parametrize("file", ["cut.png", "cut.jpg"])
def test_cut_image_is_refused(run, pillow, file):
    pillow.Image.fromarray(gradient()).save(file)
    os.truncate(file, os.path.getsize(file) - 40)
    assert f"cannot read {file}" in run("x", f"x={file}", status=1).stderr
