"""`inspect` and `train`."""

import argparse
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from explorer import storage
from explorer.cli import flags
from explorer.data.dataset import Dataset
from explorer.data.summary import summarise
from explorer.engine.backend import select_backend
from explorer.errors import UserError
from explorer.feed import Feed
from explorer.recipe import check_size, recipe_for
from explorer.run import Run

DEFAULT_EPOCHS, LEAST_DEFAULT_STEPS = 10, 2000


def add_commands(commands: Any) -> None:
    inspect = commands.add_parser("inspect", help="show what is understood about a data file")
    flags.add_data(inspect)
    inspect.set_defaults(run=_inspect)

    train = commands.add_parser("train", help="train an RBM on a data file, and save it")
    flags.add_data(train)
    train.add_argument(
        "--out", metavar="MODEL", type=Path, required=True, help="the .rbm file to write"
    )
    length = train.add_mutually_exclusive_group()
    default = f"default: {DEFAULT_EPOCHS}, or {LEAST_DEFAULT_STEPS:,} steps if that is more"
    length.add_argument(
        "--epochs", type=flags.whole_number(1), metavar="N", help=f"epochs in all; {default}"
    )
    length.add_argument("--steps", type=flags.whole_number(1), metavar="N", help="updates in all")
    existing = train.add_mutually_exclusive_group()
    existing.add_argument(
        "--resume", action="store_true", help="go on from the checkpoint in MODEL"
    )
    existing.add_argument("--overwrite", action="store_true", help="replace MODEL if it exists")
    flags.add_device(train)
    flags.add_settings(train)
    train.set_defaults(run=_train)


def _inspect(options: argparse.Namespace) -> None:
    dataset = flags.data_from(options)
    for name, fact in summarise(dataset).items():
        print(f"{name + ':':<10}{fact}")
    print(
        "Examples:",
        np.array2string(
            dataset.examples[:3], precision=6, threshold=40, edgeitems=4, suppress_small=True
        ),
        sep="\n",
    )
    for note in dataset.notes:
        print(f"Note:     {note}")


def _train(options: argparse.Namespace) -> None:
    out: Path = options.out
    if out.is_dir() or not out.parent.is_dir():
        raise UserError(f"--out must name a file in a folder that exists, not {out}.")
    if out.exists() and not (options.resume or options.overwrite):
        raise UserError(
            f"{out} exists. Add --resume to go on from it, or --overwrite to replace it."
        )
    dataset = flags.data_from(options)
    run, details = _resumed(options, dataset) if options.resume else (_new(options, dataset), {})
    per_epoch = run.batches.per_epoch
    usual = details.get("goal", max(DEFAULT_EPOCHS * per_epoch, LEAST_DEFAULT_STEPS))
    goal = options.steps or (options.epochs * per_epoch if options.epochs else usual)
    backend, recipe = run.feed.backend, run.recipe
    print(f"{dataset.name}: {dataset.describe()}.", *dataset.notes)
    print(
        f"{recipe.n_components} units, scaling {recipe.scaling}, {recipe.visible} visibles, "
        f"on {backend.name} ({backend.reason}).",
        flush=True,
    )

    details = {"goal": goal, "data": _fingerprint(dataset)}
    try:
        run.step_with_bar(max(goal - run.steps, 0))
    finally:  # after Ctrl-C or divergence too
        storage.write_atomically(
            out, storage.to_bytes(storage.SavedModel("rbm", (run.record(),), details))
        )
        print(
            f"Saved step {run.steps:,} in {out}." + " Add --resume to go on." * (run.steps < goal)
        )
    point = run.measure()
    print(
        f"Lifetime ratio {point.lifetime:.3f}, population ratio {point.population:.3f}, "
        f"reconstruction error {point.error:.4f}."
    )


def _new(options: argparse.Namespace, dataset: Dataset) -> Run:
    recipe = recipe_for(dataset, **flags.settings_from(options))
    check_size(dataset.examples.shape[1], recipe.n_components)
    return Run(recipe, Feed(dataset.examples, recipe, select_backend(options.device)))


def _resumed(options: argparse.Namespace, dataset: Dataset) -> tuple[Run, dict[str, Any]]:
    with options.out.open("rb") as stream:
        saved = storage.read(stream, options.out.name)
    record, fingerprint = saved.layers[0], _fingerprint(dataset)
    if saved.kind != "rbm":
        raise UserError(f"{options.out} is a deep network, which train cannot resume.")
    if (
        record.shape[0] != dataset.examples.shape[1]
        or saved.details.get("data", fingerprint) != fingerprint
    ):
        raise UserError(
            f"{options.out} was trained on other data, or on this data read with other options."
        )
    feed = Feed(
        dataset.examples, record.recipe, select_backend(options.device), record.preprocessing
    )
    run = Run.resumed(record, feed)
    run.steer(record.recipe.but(**flags.settings_from(options)))
    return run, saved.details


def _fingerprint(dataset: Dataset) -> int:
    """Of a thousand evenly spaced examples: enough to notice another file."""
    examples = dataset.examples
    return zlib.crc32(
        examples[:: 1 + len(examples) // 1000].astype(np.float32).tobytes(), len(examples)
    )
