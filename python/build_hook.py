"""Compiles the Go program into the wheel, which installs it as the script `joulegym`.

GOOS and GOARCH choose another platform, as they do for Go.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The program is static, so one Linux wheel serves every C library.
PLATFORMS = {
    ("linux", "amd64"): "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    ("linux", "arm64"): "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    ("darwin", "amd64"): "macosx_12_0_x86_64",
    ("darwin", "arm64"): "macosx_12_0_arm64",
    ("windows", "amd64"): "win_amd64",
    ("windows", "arm64"): "win_arm64",
}


class GoBuild(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if shutil.which("go") is None:
            raise RuntimeError("building joulegym needs Go (https://go.dev/dl); installing a built wheel does not")
        system, processor = self.go("env", "GOOS", "GOARCH").split()
        self.folder = tempfile.TemporaryDirectory()
        program = Path(self.folder.name, "joulegym.exe" if system == "windows" else "joulegym")
        self.go("build", "-trimpath", "-ldflags=-s -w", "-o", str(program), "./cmd/joulegym")
        build_data["shared_scripts"][str(program)] = program.name
        build_data["pure_python"] = False
        if platform := PLATFORMS.get((system, processor)):
            build_data["tag"] = f"py3-none-{platform}"
        else:
            build_data["infer_tag"] = True

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.folder.cleanup()

    def go(self, *arguments: str) -> str:
        environment = {**os.environ, "CGO_ENABLED": "0"}
        return subprocess.check_output(["go", *arguments], cwd=self.root, env=environment, text=True)
