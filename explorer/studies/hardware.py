"""Describes this machine, for the record beside a measurement."""

import os
import platform
from pathlib import Path

from threadpoolctl import threadpool_info

from explorer.engine.devices import select_backend


def describe_machine(device: str = "auto") -> str:
    processor = platform.processor() or platform.machine()
    if (info := Path("/proc/cpuinfo")).is_file():  # Linux keeps the model's name only here
        names = (line for line in info.read_text().splitlines() if line.startswith("model name"))
        processor = next(names, f": {processor}").partition(":")[2].strip()
    backend = select_backend(device)
    blas: dict[str, str] = next(
        (pool for pool in threadpool_info() if pool["user_api"] == "blas"), {}
    )
    library = f", {blas['internal_api']} {blas.get('architecture', '')}".rstrip() if blas else ""
    engine = (
        backend.name + library if backend.name == "NumPy" else f"{backend.name} ({backend.reason})"
    )
    return (
        f"{os.cpu_count()} cores of {processor}, {platform.system()}, "
        f"Python {platform.python_version()}, {engine}"
    )
