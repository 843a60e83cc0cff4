"""The `rbm-explorer` command. Each sub-command imports only what it needs, when it runs."""

import argparse
import sys
from collections.abc import Sequence
from importlib.metadata import version

from explorer.cli import data, doctor, recordings, studies, train, web
from explorer.engine.devices import DeviceError
from explorer.engine.trainer import DivergenceError
from explorer.errors import UserError


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="rbm-explorer",
        description="See, teach and study sparse coding in restricted Boltzmann machines.",
    )
    top.add_argument("--version", action="version", version=version("rbm-explorer"))
    commands = top.add_subparsers(required=True, metavar="COMMAND")
    for module in web, data, train, recordings, studies, doctor:
        module.add_commands(commands)
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in sys.stdout, sys.stderr:
        if hasattr(stream, "reconfigure"):  # a Windows pipe has no μ
            stream.reconfigure(errors="backslashreplace")
    options = parser().parse_args(arguments)
    try:
        return options.run(options) or 0
    except (UserError, OSError, DeviceError, DivergenceError) as error:
        print(f"rbm-explorer: {error}", file=sys.stderr)
        return 1
    except MemoryError as error:
        advice = "Try fewer units or smaller batches, or on a GPU, --device cpu."
        print(f"rbm-explorer: Memory ran out. {advice} {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"\nStopped. {getattr(options, 'after_interrupt', '')}", file=sys.stderr)
        return 130
