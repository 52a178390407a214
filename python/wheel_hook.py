"""Builds the extension and the command with make, and adds them to the wheel."""

import os
import subprocess
import sys
import sysconfig
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class MakeHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise RuntimeError("there is no editable install: run make, and set PYTHONPATH")
        build = os.environ.get("EWISE_BUILD", "build/wheel")
        extension, command = f"{build}/python/ewise/_core.abi3.so", f"{build}/ewise"
        settings = [f"-j{os.cpu_count()}", f"BUILD={build}", f"PYTHON={sys.executable}"]
        environment = {"CFLAGS": "-O2", **os.environ}
        make = ["make", "-s", *settings, extension, command]
        subprocess.run(make, cwd=self.root, env=environment, check=True)

        build_data["pure_python"] = False
        build_data["tag"] = "cp311-abi3-" + sysconfig.get_platform().replace("-", "_")
        build_data["force_include"][extension] = "ewise/_core.abi3.so"
        build_data["shared_scripts"][command] = "ewise"
