"""`train`."""

import argparse
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from explorer.atomic import write_atomically
from explorer.cli import flags
from explorer.cli.checkpoints import Checkpoints, spare_for
from explorer.cli.flags import add_settings, settings_from
from explorer.data.dataset import Dataset
from explorer.data.errors import DataError
from explorer.data.truth import match_truth
from explorer.engine.devices import select_backend
from explorer.engine.trainer import DivergenceError
from explorer.errors import UserError
from explorer.outputs import reserved
from explorer.pictures.matches import Matches
from explorer.pictures.tables import csv_bytes, table_of_units
from explorer.runs import model_file
from explorer.runs.defaults import (
    CHOSEN_FROM_DATA,
    DEFAULT_LENGTH,
    carried_on,
    length_in_steps,
    recipe_for,
    with_batch_for_mu,
)
from explorer.runs.descriptions import describe_record, twins_note
from explorer.runs.fingerprint import is_fingerprint_of
from explorer.runs.measures import measure_model
from explorer.runs.recipe import check_size
from explorer.runs.run import Run
from explorer.runs.training_data import TrainingData

CHECKPOINT_SECONDS = 10


def add_commands(commands: Any) -> None:
    train = commands.add_parser("train", help="train a model on a data file, and save it")
    flags.add_data(train)
    train.add_argument(
        "--out", metavar="MODEL", type=Path, required=True, help="the .rbm file to write"
    )
    length = train.add_mutually_exclusive_group()
    default = f"default: {DEFAULT_LENGTH}"
    length.add_argument(
        "--epochs", type=flags.whole_number(1), metavar="N", help=f"epochs in all; {default}"
    )
    length.add_argument("--steps", type=flags.whole_number(1), metavar="N", help="updates in all")
    existing = train.add_mutually_exclusive_group()
    existing.add_argument(
        "--resume", action="store_true", help="go on from the checkpoint in MODEL"
    )
    existing.add_argument("--overwrite", action="store_true", help="replace MODEL if it exists")
    train.add_argument(
        "--checkpoint-every",
        type=flags.whole_number(0),
        default=CHECKPOINT_SECONDS,
        metavar="SECONDS",
        help=f"how often to save while training; default: {CHECKPOINT_SECONDS}",
    )
    flags.add_device(train)
    add_settings(train)
    train.set_defaults(run=_train)


def _train(options: argparse.Namespace) -> int:
    out = options.out = options.out.expanduser()
    if out.is_dir() or not out.parent.is_dir():
        raise UserError(f"--out must name a file in a folder that exists, not {out}.")
    with reserved(out):
        model_file.check_replaceable(out)
        latest = _latest(options)
        dataset = flags.data_from(options)
        if latest and options.resume:
            saved = _saved(latest)
            with suppress(DataError):  # other columns are refused below, as other data
                dataset = saved.layers[0].origin.fitted(dataset)
            run, details = _resumed(options, dataset, saved, latest)
        else:
            run, details = _new(options, dataset), {}
        goal = _goal(options, run, details)
        _fall_until(goal, run, options, details)
        backend, recipe = run.data.backend, run.recipe
        names = [name for name in CHOSEN_FROM_DATA if name in recipe.settings()]
        chosen = ", ".join(f"{name}={getattr(recipe, name)}" for name in names)
        print(f"{dataset.name}: {dataset.describe()}.", *dataset.notes)
        print(
            f"Training the {run.family.title}: {recipe.n_components} units, {chosen}, "
            f"batches of {run.batches.size:,}, "
            f"on {backend.name} ({backend.reason}).",
            flush=True,
        )

        details = {**details, "goal": goal}
        checkpoints = Checkpoints(run, out, details, options.resume and latest == out)
        try:
            stopped_by = checkpoints.train(goal, options.checkpoint_every)
        except DivergenceError:
            _say_what_was_saved(run, out, checkpoints.saved_in, " with a lower --learning-rate")
            raise
        if run.steps < goal and stopped_by:
            _say_what_was_saved(run, out, checkpoints.saved_in)
            return 128 + stopped_by
        if checkpoints.dead_units:
            print(f"Saved step {run.steps:,} in {checkpoints.saved_in}.")
            if checkpoints.saved_in != out:
                print(f"{out} is as it was. To resume that instead, delete {spare_for(out)}.")
            raise UserError(checkpoints.dead_units)
    print(f"Saved step {run.steps:,} in {out}.")
    _report(run, dataset, out)
    return 0


def _latest(options: argparse.Namespace) -> Path | None:
    """The file with the newest work, if there is one."""
    out: Path = options.out
    latest = next((path for path in (spare_for(out), out) if path.exists()), None)
    if latest and not (options.resume or options.overwrite):
        raise UserError(
            f"{latest} exists. Add --resume to go on from it, or --overwrite to replace it."
        )
    if options.resume and not latest:
        raise UserError(f"There is no {out} to resume. Leave out --resume to start afresh.")
    return latest


def _new(options: argparse.Namespace, dataset: Dataset) -> Run:
    recipe = recipe_for(dataset, **settings_from(options))
    if options.batch_size is None:
        recipe = with_batch_for_mu(recipe)
    check_size(dataset.examples.shape[1], recipe.n_components)
    return Run(recipe, TrainingData.of(dataset, recipe, select_backend(options.device)))


def _saved(path: Path) -> model_file.SavedModel:
    with path.open("rb") as stream:
        return model_file.read(stream, path.name)


def _resumed(
    options: argparse.Namespace, dataset: Dataset, saved: model_file.SavedModel, path: Path
) -> tuple[Run, dict[str, Any]]:
    record, known = saved.layers[0], saved.layers[0].origin.digest
    if saved.kind == model_file.STACK:
        raise UserError(f"{path} is a deep network, which train cannot resume.")
    other_data = f"{path} was trained on other data, or on this data read with other options."
    if record.shape[0] != dataset.examples.shape[1] or not (
        known is None or is_fingerprint_of(known, dataset.examples)
    ):
        raise UserError(other_data)
    backend = select_backend(options.device)
    data = TrainingData.of(dataset, record.recipe, backend, record.preprocessing)
    # A file with no digest is from an earlier release. From version 2 on, it has the data's mean.
    has_only_mean = known is None and saved.version > 1
    if has_only_mean and not np.allclose(data.mean, record.data_mean, rtol=1e-5, atol=1e-5):
        raise UserError(f"{other_data} To go on with this data, use load and advance in Python.")

    run, settings = Run.resumed(record, data), settings_from(options)
    recipe = carried_on(record.recipe, **settings)
    if options.batch_size is None and record.recipe == with_batch_for_mu(record.recipe):
        recipe = with_batch_for_mu(recipe)
    run.steer(recipe)
    print(f"Going on from step {run.steps:,} in {path}.")
    if known is None and not has_only_mean:
        copy = path.with_name(f"{path.stem}-step-{run.steps}{path.suffix}")
        write_atomically(copy, path.read_bytes())
        print(f"It does not say what it was trained on, so a copy is kept in {copy}.")
    automatic = saved.details.get("automatic", ())
    still = [[name for name in names if name not in settings] for names in automatic]
    return run, saved.details | {"automatic": still}


def _goal(options: argparse.Namespace, run: Run, details: dict[str, Any]) -> int:
    length = length_in_steps(options.epochs, run.data.train.shape[0], run.recipe.batch_size)
    if options.steps or options.epochs:
        return options.steps or length
    if options.schedule_steps and (falling := run.trainer.rule.falls_over):
        return falling.stop
    return details.get("goal", length)


def _fall_until(goal: int, run: Run, options: argparse.Namespace, details: dict[str, Any]) -> None:
    """Have a falling rate reach 0 at `goal`, if it was just chosen or the run is made longer."""
    falling = run.trainer.rule.falls_over
    if falling and not options.schedule_steps and goal > run.steps:
        is_new = falling.start == run.steps
        has_new_goal = options.steps or options.epochs or "goal" not in details
        is_longer = has_new_goal and goal > falling.stop
        if is_new or is_longer:
            run.steer(run.recipe.replace(schedule_steps=goal - falling.start))


def _say_what_was_saved(run: Run, out: Path, saved_in: Path | None, how: str = "") -> None:
    if saved_in:
        print(f"Saved step {run.steps:,} in {saved_in}. Use --resume{how} to go on.")
    if saved_in != out and out.exists():
        print(f"{out} is as it was.")


def _write_units(run: Run, dataset: Dataset, path: Path) -> None:
    descriptions = describe_record(run.record(), dataset, run.data.backend)
    write_atomically(path, csv_bytes(table_of_units(descriptions)))
    print(f"{path} says what each unit has learnt. {twins_note(descriptions)}".strip())


def _report(run: Run, dataset: Dataset, out: Path) -> None:
    found = measure_model(run.model, run.data.held, dataset.truth)
    print(
        f"Lifetime ratio {found['lifetime']:.3f}, population ratio {found['population']:.3f}, "
        f"reconstruction error {found['reconstruction_error']:.4f}."
    )
    if problem := run.diagnosis():
        print(f"Warning: {problem}", file=sys.stderr)
    _write_units(run, dataset, out.with_name(f"{out.stem}-units.csv"))
    if dataset.truth is not None:
        from explorer.figures.rendering import plate_of  # loads Matplotlib

        filters = run.data.backend.to_host(run.model.filters)
        match = match_truth(dataset.truth, filters)
        name = f"{out.stem}-recovered"
        picture = Matches.of(dataset.truth, filters, match, dataset.image_shape)
        plate_of(picture).save(out.parent, name, dpi=150)
        print(
            f"Recovered {found['recovered']} of {len(dataset.truth)} planted features. "
            f"{out.with_name(name)}.png shows each beside its match."
        )
