"""What the GPU benchmarks share: options, and a worker process that is replaced if it crashes."""

import argparse
import concurrent.futures
import importlib
import json
import multiprocessing
import os
import sys
import tempfile
from pathlib import Path
from typing import Any, Self

from workloads import Workload

PEERS = ["cupy", "cupy.fuse", "torch", "torch.compile", "jax", "cub"]
CACHES = ["EWISE_CACHE_DIR", "CUPY_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR"]
Row = dict[str, Any]


def peer_list(text: str) -> list[str]:
    names = {"all": PEERS, "none": []}.get(text, text.split(","))
    if unknown := set(names) - set(PEERS):
        raise argparse.ArgumentTypeError(f"{unknown.pop()} is not one of {', '.join(PEERS)}")
    return names


def common_options(description: str | None, peers: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("--peers", type=peer_list, default=peers, help=f"all, none or some of {','.join(PEERS)}")
    add("--device", choices=["cuda", "cpu"], default="cuda", help="cpu is for trying the script")
    add("--shrink", type=int, default=1, metavar="N", help="divide long axes by N")
    add("--json", type=Path, metavar="FILE", help="keep every figure here, as it comes")
    return parser


def _call_in_worker(function: str, *arguments: Any) -> Any:
    return getattr(importlib.import_module("measure"), function)(*arguments)


class Session:
    """Measures with cold caches. `report` has all that it has found so far."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.caches = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        os.environ |= {name: f"{self.caches.name}/{name}" for name in CACHES}
        os.environ |= {
            "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
            "JAX_ENABLE_X64": "1",
            "TORCHINDUCTOR_COMPILE_THREADS": "1",
        }
        self.worker = self.new_worker()
        self.report: dict[str, Any] = self.ask("measure_copy", 2**30 // options.shrink)
        self.report["rows"] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.worker.shutdown()
        self.caches.cleanup()

    @staticmethod
    def new_worker() -> concurrent.futures.Executor:
        return concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))

    def ask(self, function: str, *arguments: Any) -> Any:
        return self.worker.submit(
            _call_in_worker, function, *arguments, self.options.device
        ).result()

    def measure(self, peer: str, workload: Workload) -> dict[str, Any]:
        try:
            result: dict[str, Any] = self.ask("measure", peer, workload)
        except concurrent.futures.BrokenExecutor:
            result = {"error": "the process crashed", "fatal": True}
        if result.get("fatal"):
            self.worker.shutdown()
            self.worker = self.new_worker()
        return result

    def run(self, workload: Workload) -> Row:
        names = [peer for peer in ["ewise", *self.options.peers] if peer != "cub" or workload.cub]
        results = {peer: self.measure(peer, workload) for peer in names}
        row: Row = {
            "name": workload.name,
            "text": workload.text.strip(),
            "inputs": workload.describe(),
        }
        row["results"] = results
        self.report["rows"].append(row)
        if self.options.json:
            self.options.json.write_text(json.dumps(self.report, indent=1) + "\n")
        figures = ", ".join(f"{peer} {rate_text(row, peer)}" for peer in results)
        print(f"{workload.name}: {figures}", file=sys.stderr, flush=True)
        return row

    def print_failures(self) -> int:
        """Lists them, and returns the exit status: only ewise's own count."""
        failed = [
            (row["name"], peer, result["error"])
            for row in self.report["rows"]
            for peer, result in row["results"].items()
            if "error" in result
        ]
        for name, peer, error in failed:
            print(f"- {peer} failed on {name}: {error if peer == 'ewise' else error[:90]}")
        return any(peer == "ewise" for _, peer, _ in failed)


def rate(row: Row, peer: str) -> float:
    """GB/s, or 0 if there is no figure."""
    return float(row["results"].get(peer, {}).get("rate", 0))


def rate_text(row: Row, peer: str) -> str:
    if peer not in row["results"]:
        return ""
    return (
        f"{rate(row, peer):.{0 if rate(row, peer) > 10 else 1}f}" if rate(row, peer) else "failed"
    )


def best_peer(row: Row) -> str:
    return max(PEERS, key=lambda peer: rate(row, peer))


def lead(row: Row) -> float | None:
    """ewise's speed as a multiple of the best peer's."""
    ours, theirs = rate(row, "ewise"), rate(row, best_peer(row))
    return ours / theirs if ours and theirs else None
