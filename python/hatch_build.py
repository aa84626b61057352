"""The build hook: it adds the Go sources to the sdist, and compiles the library, the extension and the commands for a wheel."""

import os
import platform
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

GO_SOURCES = ["go.mod", "go.sum", "capi", "cmd/crflearn", "cmd/crftest", "internal", "packaging/notices"]
MIN_MACOS_VERSION = "13.0"  # that of Go


class NativeBuildHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        self.module_root = root / "go" if (root / "go").is_dir() else root.parent  # in an sdist, or in the repository
        if self.target_name == "sdist":
            build_data["force_include"] |= self.list_go_sources()
            return
        self.check_requirements()
        self.temporary_directory = tempfile.TemporaryDirectory()  # it is removed when the build ends
        commands = Path(self.temporary_directory.name, "commands")
        package = root / "src/crfkit" if version == "editable" else Path(self.temporary_directory.name, "crfkit")
        self.build_package(package)
        self.run_command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", f"{commands}/", "./cmd/...", CGO_ENABLED="0")

        if version != "editable":
            build_data["force_include"] |= {str(path): f"crfkit/{path.name}" for path in package.iterdir()}
        build_data["shared_scripts"] = {str(path): path.name for path in commands.iterdir()}
        build_data["pure_python"] = False
        system = f"macosx_{MIN_MACOS_VERSION.replace('.', '_')}" if sys.platform == "darwin" else "linux"
        build_data["tag"] = f"cp312-abi3-{system}_{platform.machine()}"

    def list_go_sources(self) -> dict[str, str]:
        sources = (self.module_root / name for name in GO_SOURCES)
        paths = (path.relative_to(self.module_root) for source in sources for path in (source, *source.rglob("*")))
        return {
            str(self.module_root / path): f"go/{path.as_posix()}"
            for path in paths
            if (self.module_root / path).is_file() and not path.name.endswith("_test.go") and "testdata" not in path.parts
        }

    def check_requirements(self) -> None:
        if sys.platform not in ("linux", "darwin"):
            raise RuntimeError(f"the Python package supports Linux and macOS, not {sys.platform}")
        if sysconfig.get_config_var("Py_GIL_DISABLED"):
            raise RuntimeError("the extension uses the stable ABI of Python 3.12, which free-threaded builds lack")
        if not shutil.which("go"):
            raise RuntimeError("building crfkit from source needs Go and a compiler for C23; a wheel needs neither")

    def build_package(self, directory: Path) -> None:
        is_macos = sys.platform == "darwin"
        self.run_command("sh", "capi/build.sh", str(directory / ("libcrfkit.dylib" if is_macos else "libcrfkit.so")))
        self.run_command(
            *shlex.split(os.environ.get("CC", "cc")),
            *("-std=c23", "-O2", "-Wall", "-Wextra", "-Wconversion", "-fPIC", "-fvisibility=hidden"),
            *(("-bundle", "-undefined", "dynamic_lookup") if is_macos else ("-shared",)),
            *shlex.split(os.environ.get("CFLAGS", "")),
            *("-isystem", sysconfig.get_path("include"), "-Icapi"),
            *sorted(map(str, Path(self.root).glob("native/*.c"))),
            *("-o", str(directory / "_native.abi3.so")),
        )
        notices = self.run_command("go", "run", "./packaging/notices", "-tags=capi", "./capi", "./cmd/...", CGO_ENABLED="1")
        (directory / "THIRD_PARTY_NOTICES.txt").write_bytes(notices)

    def run_command(self, *command: str, **variables: str) -> bytes:
        environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": MIN_MACOS_VERSION} | variables
        return subprocess.run(command, cwd=self.module_root, env=environment, check=True, stdout=subprocess.PIPE).stdout
