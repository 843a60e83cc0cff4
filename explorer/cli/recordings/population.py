"""`population`."""

import argparse

from explorer.cli import flags
from explorer.cli.recordings.results import Results, add_parser, files_of

MODEL_FILE = "population.rbm"
FILES = (*files_of("population"), MODEL_FILE)


def add_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    purpose = "score an RBM of a recording against independent units and a pairwise model"
    add_parser(commands, "population", purpose, _population, FILES)


def _population(options: argparse.Namespace, results: Results) -> None:
    from explorer.estimators.files import file_content
    from explorer.figures.recordings import population_panels
    from explorer.recordings.population.fitting import checked_population, fit_population
    from explorer.recordings.population.rbm import FIRST
    from explorer.recordings.reports import population_report

    recording = checked_population(flags.data_from(options))
    results.begin(recording)
    fit = fit_population(recording, options.seed, verbose=True)
    chosen = ", ".join(f"{name}={getattr(fit.model, name)}" for name in FIRST)
    results.say(
        "", f"With seed {options.seed}, validation chose {chosen}.", str(population_report(fit))
    )
    results.write({"population": population_panels(fit)}, {MODEL_FILE: file_content(fit.model)})
