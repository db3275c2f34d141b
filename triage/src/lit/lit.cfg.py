"""Runs one of LLVM's tests outside LLVM's tree, on the tools in the folder `bin` beside it."""

import multiprocessing
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import lit.formats

if TYPE_CHECKING:
    # lit defines these before it runs this file.
    config: Any = None
    lit_config: Any = None

TARGETS = {
    "aarch64": "aarch64",
    "amdgcn": "amdgpu",
    "arm": "arm",
    "nvptx": "nvptx",
    "ppc64": "powerpc",
    "riscv64": "riscv",
    "spirv": "spirv",
    "x86": "x86",
}


class InlinePool:
    """Stands in for lit's pool of processes, whose semaphores a confined program cannot make."""

    def __init__(
        self, _size: int, initialize: Callable[..., None], arguments: Sequence[Any]
    ) -> None:
        initialize(*arguments)
        self.result: object = None

    def apply_async(
        self, function: Callable[..., Any], args: Sequence[Any], callback: Callable[[Any], None]
    ) -> "InlinePool":
        self.result = function(*args)
        callback(self.result)
        return self

    def get(self, _timeout: float) -> object:
        return self.result

    def close(self) -> None:
        """There are no workers to end or to wait for."""

    terminate = join = close


def output(tool: str, flag: str) -> str:
    program = shutil.which(tool, path=os.path.join(os.path.dirname(__file__), "bin"))
    if program is None:
        return ""
    return subprocess.run([program, flag], capture_output=True, text=True, check=False).stdout


setattr(multiprocessing, "Pool", InlinePool)  # noqa: B010

config.name = "triage"
config.test_format = lit.formats.ShTest()
config.suffixes = [lit_config.params["suffix"]]
config.target_triple = "nvptx64-nvidia-cuda"
config.environment["PATH"] = lit_config.params["path"]

targets = output("llc", "--version") or output("clang", "--print-targets")
for name, feature in TARGETS.items():
    if f" {name} " in targets:
        config.available_features.add(f"{feature}-registered-target")
config.available_features.update(["shell", "system-linux"])
if "ptxas" in lit_config.params:
    config.available_features.add("ptxas")

resources = output("clang", "-print-resource-dir").strip()
config.substitutions += [
    ("%clang_cc1", f"clang -cc1 -internal-isystem {resources}/include -nostdsysteminc"),
    ("%clangxx", "clang --driver-mode=g++"),
    ("%clang", "clang"),
    ("%ptxas-verify", f"ptxas -arch={lit_config.params.get('ptxas')} -c -"),
    ("%python", sys.executable),
]
