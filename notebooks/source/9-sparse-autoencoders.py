# %% [markdown]
# # 9. Sparse autoencoders
#
# **Goals.** Write top-k, watch it lose units, and see what φ keeps and what it costs.
#
# A sparse autoencoder turns an example $x$ into inputs $z$, keeps a few of them as the code $h$,
# and learns to draw $x$ again from that code:
#
# $$z = (x - c)W + b, \quad h = \text{relu}(z) \text{ where a mask allows}, \quad \hat x = hD + c$$
#
# Each row of $D$ is one unit's picture. The methods differ only in the mask.

# %%
import warnings

import matplotlib.pyplot as plt
import numpy as np

import explorer

# %% [markdown]
# ## Exercise 1
#
# The usual mask is top-k. `z` has a row for each example. Return an array of its shape that is
# True at the `k` largest values of each row. There are no ties.


# %%
def top_k(z, k):
    # solution: return ...
    return z >= np.sort(z, axis=1)[:, [-k]]
    # end


explorer.check_answer("top_k", top_k)

# %% [markdown]
# ## Exercise 2
#
# Autoencoders are compared by the share of the variance that they leave unexplained. Return that
# share for the examples `x` and their reconstructions `y`. A perfect model scores 0, and a model
# that always draws the mean example scores 1.


# %%
def unexplained(x, y):
    # solution: return ...
    return ((x - y) ** 2).sum() / ((x - x.mean(axis=0)) ** 2).sum()
    # end


explorer.check_answer("unexplained", unexplained)

# %% [markdown]
# ## Sparse, but is it selective?
#
# Top-k makes every example's code sparse, but it asks nothing of a unit. Our default multiplies
# each response by $(\mu / f)^\varphi$, where $f$ is the share of the examples that its unit
# answers, and keeps the highest products in a batch. So φ helps the units that are seldom used.
#
# The models below have 256 units, of which about 4 are active. Predict how many units each one
# never uses, and whether using them all helps it to reconstruct.

# %%
digits = explorer.load_data("digits").examples
train, test = digits[:4000], digits[4000:]
figure, axes = plt.subplots(figsize=(7, 3), layout="constrained")
methods = {"top-k": {"bias": "sparsity"}, "φ = 0.2": {"phi": 0.2}, "φ = 1": {"phi": 1}}
for name, settings in methods.items():
    model = explorer.SparseAutoencoder(256, mu=0.016, n_iter=15, random_state=0, **settings)
    with warnings.catch_warnings(action="ignore"):  # a warning would give the answer away
        code = model.fit(train).transform(test)
    shares = np.sort((code > 0).mean(axis=0))[::-1]
    axes.plot(shares, label=f"{name}: {(shares == 0).sum()} dead")
    print(name, "leaves unexplained", unexplained(test, model.inverse_transform(code)))
axes.set(xlabel="units, busiest first", ylabel="share of the test digits")
axes.legend()
plt.show()

# %% [markdown]
# A unit that loses every contest gets no gradient, so it goes on losing. Watch that happen below,
# where dead units are crossed out. Then drag φ up from 0.
#
# Equal shares are not always right. If some features are far more common than others, a large φ
# reconstructs worse. An auxiliary loss also keeps most of top-k's units alive, as the Results page
# shows.

# %%
explorer.Explorer(family="autoencoder", n_components=256, mu=0.016, phi=0)

# %% [markdown]
# ## More features than dimensions
#
# Each example of `superposition` is a sum of about three of 96 planted vectors, in only 32
# dimensions. PCA could find at most 32 directions. How many does a sparse code find? Afterwards,
# raise μ to 0.3 and press Restart.

# %%
explorer.Explorer("superposition", family="autoencoder", mu=0.025, phi=0.5)
