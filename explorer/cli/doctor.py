"""`doctor`: what works on this machine, and how fast."""

import argparse
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import joblib

from explorer.cli import flags
from explorer.engine.devices import select_backend
from explorer.runs.defaults import recipe_for
from explorer.runs.run import Run
from explorer.runs.training_data import TrainingData
from explorer.shipped import shipped

CLASS_SIZE = 30
TRAINING_SHARE = 0.6  # of the cores' time, in a class; the rest goes on frames
STROKE_STEPS = 300  # about when strokes show in the default preset


def add_commands(commands: Any) -> None:
    doctor = commands.add_parser("doctor", help="check this machine before a class")
    flags.add_device(doctor)
    doctor.set_defaults(run=_doctor)


def _doctor(options: argparse.Namespace) -> int:
    checks: dict[str, Callable[[str], str]] = {
        "Machine": _machine,
        "Device": _device,
        "Built-in data": _data,
        "Training": _training,
        "Web app": _web_app,
        "JupyterLab": _jupyter,
        "Class address": _address,
    }
    failures = 0
    for name, check in checks.items():
        try:
            verdict, finding = "ok", check(options.device)
        except Exception as error:  # the other checks are still worth making
            verdict, finding, failures = "FAILED", f"{type(error).__name__}: {error}", failures + 1
        print(f"{verdict:<7}{name:<15}{finding}", flush=True)
    print(
        "\nFix what failed before the class."
        if failures
        else "\nReady. The pages and their built-in data need no internet."
    )
    return int(failures > 0)


def _machine(device: str) -> str:
    from explorer.studies.provenance import describe_machine

    return describe_machine(device)


def _device(device: str) -> str:
    backend = select_backend(device)
    return f"{backend.name}: {backend.reason}"


def _data(device: str) -> str:
    from explorer.data.loading import load_data

    return "; ".join(f"{name}: {load_data(name).describe()}" for name in ("digits", "photos"))


def _training(device: str) -> str:
    from explorer.data.loading import load_data

    digits = load_data("digits")
    recipe = recipe_for(digits)
    run = Run(recipe, TrainingData.of(digits.examples, recipe, select_backend(device)))
    run.step(50)  # compiles, so that the class does not wait for it
    before, start = run.measure().error, time.perf_counter()
    run.step(STROKE_STEPS)
    seconds = time.perf_counter() - start
    if not run.measure().error < before:
        raise ArithmeticError("the reconstruction error did not fall")
    cores = joblib.cpu_count() if run.data.backend.name == "NumPy" else 1
    together = seconds * max(CLASS_SIZE / (cores * TRAINING_SHARE), 1)
    return (
        f"{STROKE_STEPS / seconds:,.0f} steps/s. Strokes show in {seconds:.1f} s for one visitor "
        f"or a class on one link, and in about {together:.0f} s for {CLASS_SIZE} different runs."
    )


def _web_app(device: str) -> str:
    from explorer.live.screens.catalogue import ROUTES

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [
        sys.executable,
        "-m",
        "explorer",
        "serve",
        "--no-browser",
        f"--port={port}",
        f"--device={device}",
    ]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            if not any(line.startswith("Open ") for line in server.stdout or ()):
                raise OSError("the server did not start")
            for route in ROUTES.values():
                with direct.open(f"http://127.0.0.1:{port}{route}", timeout=60) as reply:
                    reply.read()
        finally:
            server.terminate()
    return (
        f"all {len(ROUTES)} pages are served (Panel {version('panel')}, Bokeh {version('bokeh')})"
    )


def _jupyter(device: str) -> str:
    from jupyter_core.paths import jupyter_path
    from jupyterlab_server.config import get_federated_extensions

    needed = {"anywidget", "@jupyter-widgets/jupyterlab-manager"}
    if missing := needed - set(get_federated_extensions(jupyter_path("labextensions"))):
        raise ModuleNotFoundError(
            f"JupyterLab lacks {', '.join(sorted(missing))}; install rbm-explorer again"
        )
    notebooks = len(list(shipped("notebooks").glob("*.ipynb")))
    return f"version {version('jupyterlab')}, with its extensions and {notebooks} notebooks"


def _address(device: str) -> str:
    from explorer.cli.web import DEFAULT_PORT
    from explorer.ui.hosts.access import own_names

    address = own_names("0.0.0.0")[0]
    if address.startswith("127."):
        return "none: this machine is on no network, so only the projector will work"
    return (
        f"http://{address}:{DEFAULT_PORT}/ with serve --host 0.0.0.0. Try it from a phone: "
        "Wi-Fi may block it."
    )
