"""`sweep` and `reproduce`."""

import argparse
from pathlib import Path
from typing import Any

from explorer.cli import flags
from explorer.cli.flags import add_settings, settings_from
from explorer.errors import UserError
from explorer.runs.defaults import DEFAULT_LENGTH, setting_with_auto
from explorer.runs.families import ANY_SETTINGS, REGULARISERS

_RESUMES = "The same command goes on from the runs that finished."


def add_commands(commands: Any) -> None:
    sweep = commands.add_parser(
        "sweep", help="train a grid of settings × seeds, into a table and a plot"
    )
    flags.add_data(sweep)
    example = "a setting and its values, such as mu=0.01,0.05,0.2; may be repeated"
    sweep.add_argument(
        "--grid",
        type=flags.checked(_axis),
        action="append",
        required=True,
        metavar="NAME=A,B",
        help=example,
    )
    sweep.add_argument(
        "--seeds", type=flags.whole_number(1, 1000), default=3, metavar="N", help="default: 3"
    )
    sweep.add_argument(
        "--epochs", type=flags.whole_number(1), metavar="N", help=f"default: {DEFAULT_LENGTH}"
    )
    sweep.add_argument(
        "--out",
        type=Path,
        default=Path("results/sweep"),
        metavar="DIR",
        help="default: results/sweep",
    )
    add_settings(sweep, without=("seed",))
    sweep.set_defaults(run=_sweep, after_interrupt=_RESUMES)

    reproduce = commands.add_parser(
        "reproduce", help="run a paper's experiments or our own, and score the claims"
    )
    reproduce.add_argument("paper", choices=("goh2010", "sr-dbn", "sparsity-cost", "autoencoders"))
    reproduce.add_argument("--quick", action="store_true", help="small models on the built-in data")
    reproduce.add_argument(
        "--all-seeds", action="store_true", help="three seeds at every point of every curve"
    )
    reproduce.add_argument(
        "--folder", metavar="DIR", help="holds mnist/ and kyoto/; by default they are downloaded"
    )
    reproduce.add_argument(
        "--text", type=Path, metavar="FILE", help="for the language model; default: Python's manual"
    )
    reproduce.add_argument("--out", type=Path, metavar="DIR", help="default: results/PAPER")
    reproduce.set_defaults(run=_reproduce, after_interrupt=_RESUMES)

    for parser in sweep, reproduce:
        parser.add_argument(
            "--workers",
            type=flags.whole_number(1, 1024),
            metavar="N",
            help="default: one for each core",
        )
        parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
        flags.add_device(parser)


def _axis(text: str) -> tuple[str, list[Any]]:
    name, _, values = text.partition("=")
    name = name.strip().lower().replace("-", "_")
    if name not in ANY_SETTINGS:
        raise UserError(
            f"There is no setting {name!r}. The settings are {', '.join(ANY_SETTINGS)}."
        )
    return name, [setting_with_auto(name).parsed(value) for value in values.split(",")]


def _sweep(options: argparse.Namespace) -> None:
    from explorer.studies.sweep import sweep

    grid: dict[str, list[Any]] = {}
    for name, values in options.grid:
        grid.setdefault(name, []).extend(values)
    where = {name: getattr(options, name) for name in ("out", "workers", "scheduler", "device")}
    dataset = flags.data_from(options)
    table = sweep(
        dataset,
        grid,
        seeds=options.seeds,
        n_iter=options.epochs,
        **where,
        **settings_from(options),
    )
    diverged = int((table["status"] != "ok").sum())
    print(
        f"{len(table)} runs, {diverged} diverged. Wrote sweep.csv, "
        f"sweep.png and sweep.pdf in {options.out}."
    )
    if "message" in table and len(poor := table[table["status"] == "ok"].message.dropna()):
        print(f"{len(poor)} did not learn as asked. The table says why, as in: {poor.iloc[0]}")
    if dataset.truth is not None and "recovered" in table:
        counts = table.dropna(subset="recovered").groupby(["model", *grid]).recovered
        print(f"Planted features recovered, of {len(dataset.truth)}, by each seed:")
        for (model, *values), found in counts:
            named = [
                f"{name}={value}"
                for name, value in zip(grid, values, strict=True)
                if model == "swept" or name not in REGULARISERS
            ]
            label = " ".join(["plain"] * (model == "plain") + named)
            print(f"  {label}: {', '.join(f'{each:.0f}' for each in found)}")
        print(f"{options.out / 'recovered.png'} shows each beside its match.")


def _reproduce(options: argparse.Namespace) -> None:
    from explorer.studies.jobs import Runner
    from explorer.studies.papers.reproduce import reproduce

    out = options.out or Path("results", options.paper + "-quick" * options.quick)
    out = out.expanduser()
    runner = Runner(out / "runs", options.workers, options.scheduler, options.device)
    card = reproduce(
        options.paper, out, runner, options.quick, options.folder, options.all_seeds, options.text
    )
    print(f"\n{card['title']}\n{card['data']}\n")
    for claim in card["claims"]:
        print(f"{claim['verdict']:<19}{claim['claim']}")
    print(f"\nThe scorecard and its figures: {out / 'scorecard.md'}")
