"""The autoencoder with its defaults, and beside SAELens. Exits non-zero on a miss.

It needs `pip install sae-lens`. Name some of the parts (defaults, files, speed) to run only those.
"""

import sys
import tempfile
import time
import warnings
from importlib.metadata import version

import numpy as np
import sae_lens
import torch
from joblib import Parallel, delayed
from measuring import Targets
from sae_lens.saes.sae import TrainStepInput
from sklearn.datasets import (
    load_breast_cancer,
    load_diabetes,
    load_digits,
    load_iris,
    load_wine,
    make_blobs,
)

from explorer import SparseAutoencoder, load_data
from explorer.data.builtin.planted import uneven_features
from explorer.engine.autoencoder.masks import BIASES
from explorer.studies.provenance import describe_machine

SEEDS = 0, 1, 2
SHARDS = "partial_fit on four shards, each with its own features"
FEATURES, UNITS, ACTIVE, BATCH, STEPS, ROUNDS = 768, 3072, 32, 1024, 10, 5


def activity_over_mu(model, examples):
    return (model.transform(examples) > 0).mean() / model.mu


def workloads():
    """Yield each workload's name, training chunks, test rows and sizes."""
    random, digits = np.random.default_rng(0), load_data("digits").examples
    iris, cancer = load_iris().data, random.permutation(load_breast_cancer().data)
    yield "Iris, on its training rows", [iris], iris, {}
    yield "Breast cancer", [cancer[:500]], cancer[500:], {}
    train, test = (uneven_features(seed).examples for seed in (0, 1))
    yield "Uneven features, 512 units", [train], test[:3000], {"n_components": 512}
    heavy = load_data("superposition").examples.copy()
    heavy[::128] *= 100
    yield "One row in 128 a hundred times as long", [heavy[:16_000]], heavy[16_000:], {}
    vectors = random.normal(size=(4, 32, 64)) / 8
    amounts = (random.random((4, 10_500, 32)) < 0.1) * random.uniform(0.5, 1.5, (4, 10_500, 32))
    shards = amounts @ vectors + random.normal(0, 0.02, (4, 10_500, 64))
    yield SHARDS, [*shards[:, 500:]] * 5, np.vstack(shards[:, :500]), {}
    yield "500 digits", [digits[:500]], digits[3000:], {}
    yield (
        "4,500 digits, 576 units",
        [digits[:4500]],
        digits[4500:],
        {"n_components": 576, "mu": 0.012},
    )
    small, diabetes = (random.permutation(load().data) for load in (load_digits, load_diabetes))
    yield "8 × 8 digits", [small[:1400]], small[1400:], {}
    yield "Diabetes", [diabetes[:350]], diabetes[350:], {}
    wine = random.permutation(load_wine().data)
    yield "Wine", [wine[:142]], wine[142:], {}
    # The rule was not tuned on these.
    blobs = make_blobs(1000, 12, centers=5, random_state=0)[0]
    yield "Five clusters", [blobs[:800]], blobs[800:], {}
    skewed = np.exp(0.3 * random.normal(size=(250, 5)) @ random.normal(size=(5, 16)))
    yield "Skewed columns", [skewed[:200]], skewed[200:], {}
    patches = load_data("photos", n_patches=6000).examples
    yield "Patches of photographs", [patches[:5000]], patches[5000:], {"scaling": "whiten"}


def scores(chunks, test, **settings):
    """Return the unexplained variance of the test rows, and their activity ÷ μ."""
    model = SparseAutoencoder(**settings)
    with warnings.catch_warnings(action="ignore"):
        for chunk in chunks:
            (model.partial_fit if len(chunks) > 1 else model.fit)(chunk)
    return 1 - model.score(test), activity_over_mu(model, test)


def defaults(targets):
    """The default beside top-k, as means over the seeds."""
    for name, chunks, test, sizes in workloads():
        (ours, activity), (top_k, _) = (
            np.mean(
                Parallel(-1)(
                    delayed(scores)(chunks, test, bias=bias, random_state=seed, **sizes)
                    for seed in SEEDS
                ),
                axis=0,
            )
            for bias in ("both", "sparsity")
        )
        targets.at_most(f"{name}: unexplained (top-k {top_k:.3f})", ours, round(top_k + 0.03, 3))
        if name == SHARDS or len(chunks[0]) < 500:
            targets.note(f"{name}: activity ÷ μ", activity)
        else:
            targets.at_least(f"{name}: activity ÷ μ, at least", activity, 0.8)
            targets.at_most(f"{name}: activity ÷ μ, at most", activity, 1.25)


def files(targets):
    """SAELens gets raw examples, so a scaling that was lost on the way would show."""
    sets = {"standardise": load_wine().data, "whiten": load_data("photos", n_patches=2000).examples}
    codes, reconstructions = [], []
    for scaling, examples in sets.items():
        for bias in BIASES:
            settings = {"mu": 0.1, "bias": bias, "lam": 0.3 * (bias == "none"), "scaling": scaling}
            model = SparseAutoencoder(32, **settings, n_iter=20, random_state=0).fit(examples)
            with tempfile.TemporaryDirectory() as folder:
                model.to_saelens(folder)
                theirs = sae_lens.SAE.load_from_disk(folder).requires_grad_(False)
            ours = model.transform(examples)
            code = theirs.encode(torch.as_tensor(examples, dtype=torch.float32))
            codes.append(abs(code.numpy() - ours).max() / ours.max())
            back = model.inverse_transform(ours)
            reconstructions.append(abs(theirs.decode(code).numpy() - back).max() / abs(back).max())
    targets.at_most("SAELens's codes: worst difference ÷ the largest value", max(codes), 1e-4)
    targets.at_most("Its reconstructions, likewise", max(reconstructions), 1e-4)


def our_training(examples, bias):
    model = SparseAutoencoder(
        UNITS, mu=ACTIVE / UNITS, bias=bias, batch_size=BATCH, scaling="none", device="cpu"
    )
    return lambda: model.advance(examples, STEPS)


def their_training(examples, is_sparse):
    """The least of its trainer's step: no dead units to revive, no clipping and no logging."""
    config = sae_lens.TopKTrainingSAEConfig(
        d_in=FEATURES, d_sae=UNITS, k=ACTIVE, use_sparse_activations=is_sparse
    )
    model = sae_lens.TopKTrainingSAE(config)
    adam = torch.optim.Adam(model.parameters(), 3e-4)

    def train():
        for batch in torch.as_tensor(examples).split(BATCH):
            model.training_forward_pass(TrainStepInput(batch, {}, None, 0, False)).loss.backward()
            adam.step()
            adam.zero_grad()

    return train


def rate(train):
    time.sleep(0.2)  # lets the last contender's threads stop spinning
    start = time.perf_counter()
    train()
    return BATCH * STEPS / (time.perf_counter() - start)


def speed(targets):
    examples = np.random.default_rng(0).standard_normal((BATCH * STEPS, FEATURES), np.float32)
    ours = {f"bias={bias}": our_training(examples, bias) for bias in ("both", "sparsity")}
    theirs = {
        f"SAELens's top-k, {'sparse' if is_sparse else 'dense'}": their_training(
            examples, is_sparse
        )
        for is_sparse in (False, True)
    }
    _, *rounds = [
        {name: rate(train) for name, train in (ours | theirs).items()} for _ in range(ROUNDS + 1)
    ]
    for name in ours | theirs:
        targets.note(f"Examples a second, {name}", np.median([each[name] for each in rounds]))
    for name in ours:
        ratios = [each[name] / max(each[rival] for rival in theirs) for each in rounds]
        targets.at_least(
            f"{name} ÷ the faster of SAELens's",
            np.median(ratios),
            2 if name == "bias=both" else 1.5,
        )


def main():
    print(describe_machine(), *(f"{name} {version(name)}" for name in ("sae-lens", "torch")))
    targets, parts = Targets(), {each.__name__: each for each in (defaults, files, speed)}
    for name in sys.argv[1:] or parts:
        parts[name](targets)
    return targets.report()


if __name__ == "__main__":
    sys.exit(main())
