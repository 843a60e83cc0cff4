"""Runs a paper's experiments and writes its scorecard."""

import json
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from explorer.atomic import write_atomically
from explorer.errors import UserError
from explorer.outputs import reserved
from explorer.studies.jobs import Runner
from explorer.studies.papers import (
    autoencoders,
    goh_classes,
    goh_images,
    goh_ratios,
    sparsity_cost,
    srdbn,
    srdbn_rate,
)
from explorer.studies.papers.claims import RULE, Claim
from explorer.studies.papers.study import Study
from explorer.studies.provenance import commit, describe_machine


@dataclass(frozen=True)
class Target:
    title: str
    experiments: tuple[Callable[[Study], Iterator[Claim]], ...]
    data: str = "All of MNIST, and 100,000 patches of the Kyoto natural images' 256×200 thumbnails."
    needs: tuple[str, ...] = "digits", "patches"  # of a Study


PAPERS = {
    "goh2010": Target(
        "Goh, Thome and Cord (2010): biasing selectivity and sparsity",
        (
            goh_images.gabor_filters,
            goh_images.transfer,
            goh_ratios.ratios,
            goh_classes.classification,
            goh_classes.against_mu,
            goh_ratios.earlier_regularisers,
        ),
    ),
    "sr-dbn": Target(
        "The sparse-response DBN (2014): its claims, tested by our own protocol",
        (srdbn.three_claims, srdbn_rate.rate_distortion),
    ),
    "sparsity-cost": Target(
        "Our own experiment: what does sparsity cost the model?",
        (sparsity_cost.sparsity_cost,),
        "The first 10,000 MNIST training digits and all test digits, with pixels above 0.5 as 1.",
        ("digits",),
    ),
    "autoencoders": Target(
        "Our own experiment: Goh's bias in a sparse autoencoder",
        (autoencoders.contest,),
        "Superposition, features of unequal frequency, the first 20,000 MNIST training digits, and "
        "the residual stream in the middle of distilgpt2. The runs are short, so they rank the "
        "methods early in training. Each rival is scored by its authors' recipe, which has no "
        "weight decay, and then with our decay, with a stronger auxiliary loss (α = 1 and k_aux = "
        "k) and with both. Thresholds are scaled so that all have the same activity on the test "
        "examples. The best variant of each side is chosen by its test score.",
        ("digits",),
    ),
}
_ALL_SEEDS = " --all-seeds"
_QUICK_DATA = (
    "QUICK RUN: small models on the built-in digits and photographs. "
    "These are not the full results."
)


def reproduce(
    paper: str,
    out: Path,
    runner: Runner,
    quick: bool,
    folder: str | None,
    all_seeds: bool = False,
    text: Path | None = None,
) -> dict[str, Any]:
    command = f"rbm-explorer reproduce {paper}" + " --quick" * quick
    if text:
        if quick or paper != "autoencoders":
            raise UserError("Only `reproduce autoencoders`, without --quick, reads --text.")
        command += f" --text {text.name}"
    if not runner.scheduler:  # a cluster's jobs may share a process
        runner = replace(runner, clock=time.process_time)
    with reserved(out / "scorecard.json"):
        _spare_other_results(out, command)
        return _scored(
            paper,
            Study(out, runner, quick, folder, all_seeds, text),
            command + _ALL_SEEDS * all_seeds,
        )


def _spare_other_results(out: Path, command: str) -> None:
    try:
        earlier = json.loads((out / "scorecard.json").read_bytes())["command"]
    except (OSError, ValueError, KeyError):
        return
    if earlier not in (command, command + _ALL_SEEDS):
        raise UserError(f"{out} holds the results of `{earlier}`. Choose another folder.")


def _scored(paper: str, study: Study, command: str) -> dict[str, Any]:
    target, out, quick = PAPERS[paper], study.out, study.quick
    for name in target.needs:  # missing data should stop the run now, not in an hour
        getattr(study, name)
    made_at = commit()
    claims = [claim for experiment in target.experiments for claim in experiment(study)]
    scorecard = {
        "title": target.title + " (quick run)" * quick,
        "data": _QUICK_DATA if quick else target.data,
        "command": command,
        "commit": made_at,
        "hardware": describe_machine(study.runner.device),
        "minutes": round(sum(study.job_seconds) / 60, 1),
        "rule": RULE,
        "claims": [
            {
                **{name: value for name, value in asdict(claim).items() if name != "words"},
                "verdict": claim.verdict,
            }
            for claim in claims
        ],
        "figures": study.captions,
        "tables": study.tables,
    }
    write_atomically(
        out / "scorecard.json", json.dumps(scorecard, indent=1, ensure_ascii=False).encode()
    )
    write_atomically(out / "scorecard.md", _markdown(scorecard).encode())
    return scorecard


def _markdown(card: dict[str, Any]) -> str:
    lines = [
        f"# {card['title']}\n",
        f"{card['data']}\n",
        f"Written by `{card['command']}` on {card['hardware']}. Its runs took {card['minutes']:g} "
        "minutes of processor time"
        + (f", with the code of commit {card['commit']}.\n" if card["commit"] else ".\n"),
        f"{card['rule']}\n",
        "| Claim | Paper | Ours | Test | Verdict |",
        "|---|---|---|---|---|",
    ]
    for claim in card["claims"]:
        cells = (
            claim["claim"],
            claim["paper"],
            claim["ours"],
            f"{claim['test']} {claim['tried']}".strip(),
        )
        verdict = f"**{claim['verdict']}**" + f". {claim['cause']}" * bool(claim["cause"])
        lines.append(f"| {' | '.join(cells)} | {verdict} |")
    for name, caption in card["figures"].items():
        lines.append(
            f"\n![{caption}]({name}.png)\n\n{caption} [PDF]({name}.pdf), [numbers]({name}.csv)."
        )
    if tables := ", ".join(f"[{name}]({name}.csv)" for name in card["tables"]):
        lines.append(f"\nEvery setting that was tried, and other numbers: {tables}.")
    return "\n".join(lines) + "\n"
