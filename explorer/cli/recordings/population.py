"""`population`."""

import argparse

from explorer.cli import flags
from explorer.cli.recordings.report import Report, add_parser, files_of
from explorer.pictures.recordings.population import MODEL_NAMES

MODEL_FILE = "population.rbm"
FILES = (*files_of("population"), MODEL_FILE)


def add_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    purpose = "score an RBM of a recording against independent units and a pairwise model"
    add_parser(commands, "population", purpose, _population, FILES)


def _population(options: argparse.Namespace, report: Report) -> None:
    from explorer.estimators.files import file_content
    from explorer.figures.recordings import population_panels
    from explorer.recordings.population.fitting import checked_population, fit_population
    from explorer.recordings.population.rbm import FIRST

    recording = checked_population(flags.data_from(options))
    report.begin(recording)
    fit = fit_population(recording, options.seed, verbose=True)
    chosen = ", ".join(f"{name}={getattr(fit.model, name)}" for name in FIRST)
    report.say(
        "",
        f"With seed {options.seed}, validation chose {chosen}.",
        f"Log-likelihood of {fit.held_out.sum():,} held-out bins, in nats a bin:",
        *(f"  {MODEL_NAMES[name]:12}{value:9.3f}" for name, value in fit.log_likelihood.items()),
        fit.verdict,
    )
    report.write({"population": population_panels(fit)}, {MODEL_FILE: file_content(fit.model)})
