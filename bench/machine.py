"""Describes the hardware and software behind a set of figures."""

import os
import platform
from importlib.metadata import version
from pathlib import Path

_VECTOR_FLAGS = {"avx2": "AVX2", "avx512f": "AVX-512"}
_PACKAGES = ("aequilibrae", "dm-env-rpc", "grpcio", "jax", "nashpy", "numba", "numpy", "open-spiel")


def describe_hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    fields = (line.partition(":") for line in lines)
    cpu = {key.strip(): value.strip() for key, _, value in fields}
    flags = cpu.get("flags", "").split()
    return ", ".join(
        [
            cpu.get("model name", platform.machine()),
            f"{len(os.sched_getaffinity(0))} CPUs",
            *(name for flag, name in _VECTOR_FLAGS.items() if flag in flags),
        ]
    )


def describe_software() -> str:
    packages = (f"{name} {version(name)}" for name in _PACKAGES)
    return ", ".join([f"Python {platform.python_version()}", *packages])
