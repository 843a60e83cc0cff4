# %% [markdown]
# # 3. RBMs and contrastive divergence
#
# **Goals.** Write the two formulas that an RBM needs, and train one with them in ten lines.
#
# An RBM has visible units $v$ (pixels) and hidden units $h$, joined by weights $W$. Given one
# layer, the other's units are independent:
#
# $$\Pr(h = 1 \mid v) = \text{sigm}(b + vW), \qquad \Pr(v = 1 \mid h) = \text{sigm}(c + hW^T)$$

# %%
import matplotlib.pyplot as plt
import numpy as np
from skimage.util import montage

import explorer

digits = explorer.load_data("digits").examples

# %% [markdown]
# ## Exercise 1
#
# `v` is examples × pixels, and `W` is pixels × units. The sigmoid is $1 / (1 + e^{-x})$.


# %%
def hidden(v, W, b):
    # solution: return ...
    return 1 / (1 + np.exp(-(v @ W + b)))
    # end


explorer.check_answer("hidden", hidden)

# %% [markdown]
# ## Exercise 2
#
# Contrastive divergence (CD) makes the data ($v^+$) more probable and the model's own
# reconstructions ($v^-$) less so. With $\langle\cdot\rangle$ a mean over the batch,
#
# $$\Delta W_{ij} \propto \langle v_i^+ h_j^+ \rangle - \langle v_i^- h_j^- \rangle$$
#
# Return that difference, as pixels × units.


# %%
def contrast(v_pos, h_pos, v_neg, h_neg):
    # solution: return ...
    return (v_pos.T @ h_pos - v_neg.T @ h_neg) / len(v_pos)
    # end


explorer.check_answer("contrast", contrast)

# %% [markdown]
# ## Train with your two functions
#
# The way down is the way up with $W$ transposed.

# %%
if explorer.check_answer("hidden", hidden) and explorer.check_answer("contrast", contrast):
    random = np.random.default_rng(0)
    W, b, c = random.normal(0, 0.01, (784, 64)), np.zeros(64), np.full(784, -2.0)
    for _ in range(1500):
        v_pos = digits[random.integers(len(digits), size=100)]
        h_pos = hidden(v_pos, W, b)
        h_states = (random.random(h_pos.shape) < h_pos).astype(float)
        v_neg = hidden(h_states, W.T, c)
        h_neg = hidden(v_neg, W, b)
        W += 0.3 * contrast(v_pos, h_pos, v_neg, h_neg)
        b += 0.3 * (h_pos - h_neg).mean(axis=0)
        c += 0.3 * (v_pos - v_neg).mean(axis=0)
    explorer.plot_filters(W.T)
else:
    print("Finish both exercises first.")

# %% [markdown]
# ## An RBM can dream
#
# Going up and down many times samples from the model. CD only ever looks one step away from the
# data, so its long chains drift off to a blob. Three changes make a good generator:
#
# - **persistent** chains are never restarted, so they find such blobs and unlearn them;
# - a **linear** schedule lets the learning rate fall to 0, so the weights settle;
# - the **centred** gradient measures each unit from its mean.

# %%
model = explorer.SparseRBM(
    144,
    phi=0,
    persistent=True,
    schedule="linear",
    centred=True,
    learning_rate=0.1,
    momentum=0.5,
    weight_decay=5e-4,
    n_iter=40,
    random_state=0,
).fit(digits)
plt.matshow(montage(model.sample(24).reshape(-1, 28, 28), grid_shape=(3, 8)), cmap="gray")
plt.axis("off")
plt.show()

# %% [markdown]
# Each row below is one chain. It starts from a real digit, and is shown after every 100 sweeps.
# Predict: will it stay that digit? Which digits can turn into which?

# %%
v = digits[:6]
frames = [v]
for sweep in range(1, 1001):
    v = model.gibbs(v)
    if sweep % 100 == 0:
        frames.append(model.inverse_transform(model.transform(v)))
chains = np.stack(frames, axis=1).reshape(-1, 28, 28)
plt.matshow(montage(chains, grid_shape=(6, 11)), cmap="gray")
plt.axis("off")
plt.show()

# %% [markdown]
# Now train it with `persistent=False`, or with `schedule="constant"`, and run both cells again.
# If `sample` refuses because its chains collapsed, add `sweeps=500` to see them anyway.
