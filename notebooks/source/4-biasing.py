# %% [markdown]
# # 4. Biasing with μ and φ
#
# **Goals.** Make targets from ranks, see what limits them, and measure what sparsity costs.
#
# Goh, Thome and Cord change one thing in CD. In the positive phase, $h$ becomes
#
# $$s = \phi\,p + (1 - \phi)\,h, \qquad p = \text{rank}(h)^{1/\mu - 1}$$
#
# Ranks run evenly from 0 (the weakest) to 1 (the strongest), so $p$ averages about $\mu$.

# %%
import matplotlib.pyplot as plt
import numpy as np

import explorer

# %% [markdown]
# ## Exercise 1
#
# Return the targets for one unit's activations `h`, a vector with no ties.


# %%
def targets(h, mu):
    # solution: return ...
    rank = h.argsort().argsort() / (len(h) - 1)
    return rank ** (1 / mu - 1)
    # end


explorer.check_answer("targets", targets)

# %% [markdown]
# ## Exercise 2
#
# With batches of 100, μ = 0.002 does not give targets that average 0.002:

# %%
print(explorer.rank_targets(np.random.default_rng(0).random((100, 50)), mu=0.002).mean())

# %% [markdown]
# Why not? Find the smallest batch for which they average 0.003 or less. Your `targets` can search
# for it.

# %%
# solution: batch_size = ...
batch_size = 2
while targets(np.arange(batch_size), mu=0.002).mean() > 0.003:
    batch_size += 1  # the top example always gets 1, so the batch must be over 1/μ
# end
explorer.check_answer("batch_size", batch_size)

# %% [markdown]
# ## What does it cost?
#
# Predict both curves before you run this.

# %%
digits = explorer.load_data("digits")
same = {"batch_size": 100, "n_iter": 15}  # so that every run makes as many updates
runs = explorer.sweep(
    digits, {"mu": [0.01, 0.03, 0.1, 0.3]}, seeds=1, workers=1, progress=False, **same
)
biased, plain = runs[runs.model == "swept"], runs[runs.model == "plain"]
figure, axes = plt.subplots(1, 2, figsize=(9, 3), layout="constrained")
for each, measure in zip(axes, ["lifetime", "reconstruction_error"], strict=True):
    each.semilogx(biased.mu, biased[measure], "o-", label="biased")
    each.axhline(plain[measure].mean(), color="black", linestyle="--", label="plain")
    each.set(xlabel="μ", ylabel=measure.replace("_", " "))
axes[0].legend()
plt.show()

# %% [markdown]
# Now by eye: at which μ do strokes turn into whole digits?

# %%
explorer.Explorer(mu=0.2)
