"""The commands that answer a recording's questions."""

import argparse

from explorer.cli.recordings import assemblies, population, sparseness


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    for module in assemblies, sparseness, population:
        module.add_command(commands)
