"""Finds the `hannan` program and the engine's library."""

import os
import shutil
import sys
from pathlib import Path

from hannan.errors import HannanError

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
_NATIVE_DIRECTORY = _PACKAGE_DIRECTORY / "_native"  # Only the Linux wheel has it.
_LIBRARY_PATH = "lib/libhannan.so"


def find_binary() -> str:
    if configured := os.environ.get("HANNAN_BINARY"):
        if path := shutil.which(configured):
            return path
        raise HannanError(f"HANNAN_BINARY is {configured}, which is not an executable file")
    build_output = (_PACKAGE_DIRECTORY / "../../../build/bin/hannan").resolve()
    for candidate in (_NATIVE_DIRECTORY / "bin/hannan", "hannan", build_output):
        if path := shutil.which(str(candidate)):
            return path
    if sys.platform == "linux":
        hint = (
            "Install the Linux wheel, which has it, or build it with scripts/build and put "
            "build/bin on PATH or set HANNAN_BINARY to the program"
        )
    else:
        hint = (
            "The engine runs on Linux: install the wheel in Docker, WSL or Colab. From here, "
            "hannan.play(agent, server) can join a match that `hannan serve` hosts there"
        )
    raise HannanError(f"this needs Hannan's engine, which is not installed. {hint}")


def find_library() -> Path:
    if configured := os.environ.get("HANNAN_LIBRARY"):
        return Path(configured).absolute()
    if (_NATIVE_DIRECTORY / _LIBRARY_PATH).is_file():
        return _NATIVE_DIRECTORY / _LIBRARY_PATH
    return Path(find_binary()).resolve().parent.parent / _LIBRARY_PATH
