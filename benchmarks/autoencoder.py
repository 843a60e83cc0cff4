"""The autoencoder with its defaults, and beside SAELens. Exits non-zero on a miss.

It needs `pip install sae-lens`. Name some of the parts (defaults, files, speed) to run only those.
"""

import sys
import tempfile
import time
from importlib.metadata import version

import numpy as np
import sae_lens
import torch
from measuring import Targets
from sae_lens.saes.sae import TrainStepInput
from sklearn.datasets import load_wine

from explorer import SparseAutoencoder, load_data
from explorer.data.truth import match_truth
from explorer.engine.autoencoder.masks import BIASES
from explorer.studies.hardware import describe_machine

SEEDS = 0, 1, 2
FEATURES, UNITS, ACTIVE, BATCH, STEPS, ROUNDS = 768, 3072, 32, 1024, 10, 5


def activity_over_mu(model, examples):
    return (model.transform(examples) > 0).mean() / model.mu


def defaults(targets):
    """Only the number of units and μ are given."""
    sums, new_sums = (load_data("superposition", split=split) for split in ("train", "test"))
    digits = load_data("digits").examples
    recovered, dead, activities = [], [], []
    for seed in SEEDS:
        model = SparseAutoencoder(128, mu=0.025, random_state=seed).fit(sums)
        features = model.inverse_transform(np.eye(128)) - model.inverse_transform(
            np.zeros((1, 128))
        )
        recovered.append(match_truth(sums.truth, features).recovered)
        activities.append(activity_over_mu(model, new_sums))
        model = SparseAutoencoder(576, mu=7 / 576, random_state=seed).fit(digits[:4500])
        dead.append((~model.transform(digits).any(axis=0)).sum())
        activities.append(activity_over_mu(model, digits[4500:]))
    targets.at_least("Superposition: features recovered of 96, worst seed", min(recovered), 94)
    targets.at_most("Digits: dead units of 576, worst seed", max(dead), 5)
    targets.at_least("Held-out activity ÷ μ, least", min(activities), 0.8)
    targets.at_most("Held-out activity ÷ μ, greatest", max(activities), 1.2)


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
        targets.at_least(f"{name} ÷ the faster of SAELens's", np.median(ratios), 1.5)


def main():
    print(describe_machine(), *(f"{name} {version(name)}" for name in ("sae-lens", "torch")))
    targets, parts = Targets(), {each.__name__: each for each in (defaults, files, speed)}
    for name in sys.argv[1:] or parts:
        parts[name](targets)
    return targets.report()


if __name__ == "__main__":
    sys.exit(main())
