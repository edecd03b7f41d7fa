"""The build backend: Hatchling's, which the setting `engine=true` extends with the engine."""

import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling import build as hatchling
from hatchling.build import build_editable, build_sdist, get_requires_for_build_editable

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_wheel",
]

Settings = dict[str, Any] | None

# Debian packages whose code is compiled into the program, and so has no file in the wheel.
COMPILED_IN_PACKAGES = [
    "libcli11-dev",
    "libeigen3-dev",
    "libjs-chart.js",
    "node-qrcode-generator",
    "rapidjson-dev",
]


def get_requires_for_build_wheel(config_settings: Settings = None) -> list[str]:
    return (
        ["auditwheel>=6.8.2", "patchelf", "wheel>=0.48.0"]
        if _is_engine_requested(config_settings)
        else []
    )


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    if not _is_engine_requested(config_settings):
        return hatchling.build_wheel(wheel_directory, config_settings, metadata_directory)
    subprocess.run(["scripts/build"], check=True)
    with tempfile.TemporaryDirectory() as temp_directory:

        def run_tool(tool: str, *arguments: str | Path) -> Path:
            """Runs a tool with a new output directory as its last argument. Returns its output."""
            out = Path(tempfile.mkdtemp(dir=temp_directory))
            subprocess.run([sys.executable, "-m", tool, *arguments, out], check=True)
            (output,) = out.iterdir()
            return output

        tree = run_tool(
            "wheel", "unpack", Path(temp_directory, hatchling.build_wheel(temp_directory)), "--dest"
        )
        _add_engine(tree)
        wheel = run_tool("wheel", "pack", tree, "--dest-dir")
        wheel = run_tool("auditwheel", "repair", "--zip-compression-level=0", wheel, "--wheel-dir")
        tree = run_tool("wheel", "unpack", wheel, "--dest")
        _add_licences(tree)
        wheel = run_tool("wheel", "pack", tree, "--dest-dir")
        shutil.copy(wheel, wheel_directory)
        return wheel.name


def _is_engine_requested(settings: Settings) -> bool:
    value = (settings or {}).get("engine", "false")
    if value not in ("true", "false"):
        sys.exit(f"the setting `engine` is {value!r}: use engine=true or engine=false")
    if value == "true" and not Path("/etc/debian_version").exists():
        sys.exit(
            "engine=true builds from Debian's packages. On another Linux, install a wheel that "
            "scripts/package built on Debian 12. On macOS or Windows, leave the setting out."
        )
    return bool(value == "true")


def _add_engine(tree: Path) -> None:
    """Adds the program, the library and the examples, and a command that starts the program."""
    prefix = tree / "hannan/_native"
    install = ["cmake", "--install", "build", "--component=program", "--strip"]
    subprocess.run([*install, "--prefix", prefix], check=True)
    shutil.copy(Path(__file__).with_name("_hannan_command.py"), tree)
    (info,) = tree.glob("*.dist-info")
    (info / "entry_points.txt").write_text("[console_scripts]\nhannan = _hannan_command:main\n")
    tags = (info / "WHEEL").read_text().replace("Purelib: true", "Purelib: false")
    (info / "WHEEL").write_text(tags.replace("-none-any", f"-none-linux_{platform.machine()}"))


def _add_licences(tree: Path) -> None:
    """Adds the copyright file of each Debian package that the wheel has code from."""
    # auditwheel puts a hash in the name of each library that it copies.
    names = [re.sub(r"-[0-9a-f]{8}\.", ".", path.name) for path in tree.glob("hannan.libs/*")]
    owners = _query_dpkg(
        "--search", *(f"*/lib/{platform.machine()}-linux-gnu*/{name}" for name in names)
    )
    packages = sorted(
        {line.split(":")[0] for line in owners.splitlines()} | set(COMPILED_IN_PACKAGES)
    )

    (info,) = tree.glob("*.dist-info")
    directory = info / "licenses/bundled"
    (directory / "common-licenses").mkdir(parents=True)
    for package in packages:
        text = Path("/usr/share/doc", package, "copyright").read_text(encoding="utf-8")
        (directory / package).write_text(text, encoding="utf-8")
        for licence in Path("/usr/share/common-licenses").iterdir():
            if f"common-licenses/{licence.name}" in text:
                shutil.copy(licence, directory / "common-licenses")
    sources = _query_dpkg("--show", "--showformat=${source:Package}=${source:Version}\n", *packages)
    (directory / "SOURCES").write_text(
        "The libraries are Debian's builds. `apt-get source` fetches the source of each:\n\n"
        + "".join(sorted(set(sources.splitlines(keepends=True))))
    )


def _query_dpkg(*arguments: str) -> str:
    return subprocess.check_output(["dpkg-query", *arguments], text=True)
