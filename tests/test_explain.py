"""The stages of `ewise explain`, the trace, and the page in a real browser."""

import html
import json
import os
import re
import shutil
import subprocess
import sys

import pytest

MATRICES = ("a + b.T", "a=f32[m, n]", "b=f32[n, m]")
SIMPLE = ("--schedule", "simple")


@pytest.fixture(scope="module")
def explain(cli):
    """It finds nvdisasm among the packages of the Python that runs the tests."""

    def run(*arguments, **changes):
        env = os.environ | {"VIRTUAL_ENV": sys.prefix} | changes
        return cli("explain", *arguments, "--arch", "sm_90", env=env).stdout

    return run


def test_the_tour_has_every_stage_and_says_what_it_assumed(explain):
    tour = explain("a*x + y", "a=2")
    assert tour.startswith("Assuming x, y: f32[n]; n = 1048576; sm_90")
    titles = ["Tokens", "Syntax tree", "Typed graph", "Plan", "CUDA C", "Host code", "PTX", "SASS"]
    assert re.findall(r"^\d\. (.*)", tour, re.MULTILINE) == titles
    for landmark in ("a * x + y", "__global__", "cudaMalloc", ".entry"):
        assert landmark in tour
    assert "S2R" in tour or "pip install nvidia-cuda-nvdisasm" in tour


def test_the_tour_goes_on_without_a_cuda_compiler(explain):
    tour = explain("x + 1", EWISE_NVRTC="/nowhere")
    assert "__global__" in tour
    assert tour.count("cannot load NVRTC") == 3


def test_the_plan_counts_traffic_and_registers(explain):
    plan = explain("a*x + y", "a=2", "x=f32[1024]", "y=f64[1024]", "--stage", "plan", *SIMPLE)
    # Fused: 4 + 8 in and 8 out. Unfused: a*x moves 4 + 4, the cast 4 + 8, and the sum 3 * 8.
    assert "fused      20.0 KiB in 1 pass" in plan
    assert "unfused    44.0 KiB in 3 passes" in plan
    assert "0.10 operations a byte" in plan
    assert "grid       4 blocks" in plan
    assert 4 <= int(re.search(r"registers  (\d+) a thread, with 0 bytes spilled", plan)[1]) <= 32


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((*MATRICES, *SIMPLE), "b, 4.0 MiB, strided, not coalesced: neighbours are 1024 elements"),
        (MATRICES, "b, 4.0 MiB, coalesced, by way of a tile"),
        (("a * g", "a=f32[64, 64]", "g=f32[64, 1]"), "g, 256 B, broadcast"),
        (("x[1:] + x[:-1]", "x=f32[256]"), "reads      x, 1.0 KiB, coalesced"),
        (("sum(x, axis=1)", "x=f32[64, 512]", *SIMPLE), "x, 128.0 KiB, strided"),
        (("sum(x, axis=1)", "x=f32[64, 512]"), "x, 128.0 KiB, coalesced"),
        (("t[i]", "t=f32[16]", "i=u8[n]"), "t, 64 B, looked up"),
        (("a[1:] + b", "b=f32[m]"), "elements   n - 1"),
        (("kernel fill(n: size) { return arange(n) }",), "writes     out, 8.0 MiB"),
    ],
)
def test_the_plan_describes_each_access(explain, arguments, expected):
    assert expected in explain(*arguments, "--stage", "plan", EWISE_NVRTC="/nowhere")


def test_a_wrong_program_prints_no_stage(cli, tmp_path):
    for choice in ([], ["--stage", "cuda"], ["--html", tmp_path / "page.html"]):
        done = cli("explain", "a + b", "a=f32[3]", "b=f32[4]", *choice, status=1)
        assert "broadcast" in done.stderr
        assert not done.stdout
    assert not list(tmp_path.iterdir())


def test_the_trace_tells_each_step_in_order(cli, device, tmp_path):
    def steps():
        env = os.environ | {"EWISE_CACHE_DIR": str(tmp_path)}
        done = cli("run", "x + 1", "x=arange(10)", "--device", device, "--trace", env=env)
        words = [line.split()[0] for line in done.stderr.splitlines()]
        return [word for word in words if word not in ("thread", "context")], done.stderr

    work = ["launch"] if device == "cpu" else ["allocate", "copy", "launch", "copy", "free"]
    for first in ("compile", "cache"):
        words, trace = steps()
        remaining = iter(words)
        assert all(step in remaining for step in ["device", first, "load", *work]), trace
        assert words.count("compile") == (first == "compile")
        assert re.search(r"^launch +\d+\.\d{3} ms", trace, re.MULTILINE)


def test_the_trace_shows_vector_stores_and_values_that_do_not_change(cli):
    done = cli(
        "run",
        "x *= y",
        "x=f32(arange(18))",
        "y=f32(arange(18) >= 0)",
        "--device",
        "sim",
        "--block",
        "4",
        "--trace",
    )
    assert re.findall(r"^thread +(.*)", done.stderr, re.MULTILINE) == [
        *(f"block 0, thread {t}: stores x[{4 * t}:{4 * t + 4}]" for t in range(4)),
        "block 1, thread 0: stores x[16]",
        "block 1, thread 1: stores x[17]",
        "block 1, threads 2 to 3: idle",
    ]


# What a reader does with the page. It leaves what was seen in the title.
READER = """<script>
const texts = (selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent);
const hover = (element) => element.dispatchEvent(new MouseEvent("mouseenter"));
const press = (id, key) => byId(id).dispatchEvent(new KeyboardEvent("keydown", {key}));
const seen = {source: byId("source").textContent, elements: texts("main b").length};
for (const schedule of ["simple", "tuned"]) {
  document.querySelector(`[value=${schedule}]`).click();
  const view = seen[schedule] = {cells: texts("#picture .cells")[0]};
  hover([...byId("source").children].findLast((e) => e.textContent == "*"));
  for (const pane of ["source", "graph", "cuda", "ptx", "sass"])
    view[pane] = texts(`#${pane} .lit`);
  hover([...byId("ptx").children].find((e) => e.textContent.includes("ld.global")));
  view.note = byId("note").textContent;
  view.noSass = texts("#sass .missing");
}
press("source", "End");
seen.last = texts("#source .lit").join("");
press("picture", "ArrowRight");
seen.thread = byId("note").textContent;
document.title = JSON.stringify(seen);
</script>"""


def test_the_page_in_a_browser(explain, tmp_path):
    browser = shutil.which("chromium") or pytest.skip("no chromium")
    source = '# </script><b>é</b> <!-- {{script}} "\\\nθ*x + y'
    page = tmp_path / "page.html"
    explain(source, "θ=f32", "--html", page)
    assert not re.search(r"\b(src|href)=|https?:", page.read_text())
    page.write_text(page.read_text() + READER)
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    command = [browser, "--headless", "--no-sandbox", "--disable-gpu", *offline]
    command += [f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom", page.as_uri()]
    env = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, env=env, check=True)
    seen = json.loads(html.unescape(re.search(r"<title>(.*?)</title>", dom.stdout)[1]))

    assert seen["source"] == source
    assert seen["elements"] == 0
    for view in (seen["simple"], seen["tuned"]):
        assert "".join(view["source"]) == "θ*x"
        assert ["multiply" in line for line in view["graph"]] == [True]
        assert [" * " in line for line in view["cuda"]] == [True]
        assert any("mul.rn.f32" in line for line in view["ptx"])
        assert not any("add.rn.f32" in line for line in view["ptx"])
        assert view["noSass"] or any("FMUL" in line for line in view["sass"])
        assert not any("FADD" in line for line in view["sass"])
        assert "global memory" in view["note"]
    assert seen["simple"]["cells"].startswith("0123456701")
    assert seen["tuned"]["cells"].startswith("0000111122")
    assert seen["last"] == "θ*x + y"
    assert seen["thread"] == "Block 0, thread 0 stores out[0], out[1], out[2], out[3]."
