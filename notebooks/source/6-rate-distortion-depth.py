# %% [markdown]
# # 6. λ, rate and distortion, and depth
#
# **Goals.** Derive the L1 rule, trace its trade-off, and stack RBMs into a deep belief network.
#
# The sparse-response DBN adds a cost $\lambda \sum_j h_j$ for each example. That sum is the code's
# **rate**. How badly the data is modelled is the **distortion**.

# %%
import warnings

import matplotlib.pyplot as plt

import explorer

digits = explorer.load_data("digits").examples
train, test = digits[:4500], digits[4500:]

# %% [markdown]
# ## Exercise 1
#
# Return the mean rate of a code `h`, which is examples × units.


# %%
def l1_rate(h):
    # solution: return ...
    return h.sum(axis=1).mean()
    # end


explorer.check_answer("l1_rate", l1_rate)

# %% [markdown]
# ## Exercise 2
#
# A unit's activation is $h = \text{sigm}(x)$. Every regulariser here replaces $h$ in the positive
# phase with $s = h - \partial\,\text{cost} / \partial x$. Work out $s$ for the cost $\lambda h$.


# %%
def sparse_response(h, lam):
    # solution: return ...
    return h - lam * h * (1 - h)
    # end


explorer.check_answer("sparse_response", sparse_response)

# %% [markdown]
# At $h = 0$ the push is zero, and so is the unit's part in learning. A unit that λ has silenced
# stays silent.
#
# ## The trade-off
#
# `fit` warns when most units have gone silent. Here we go that far on purpose, to read it.

# %%
for lam in 0, 0.1, 0.3, 0.6, 1:
    with warnings.catch_warnings(record=True) as caught:
        model = explorer.SparseRBM(144, phi=0, lam=lam, n_iter=15, random_state=0).fit(train)
    for each in caught:
        print(f"λ = {lam}: {each.message}")
    code = model.transform(test)
    point = 144 * code.mean(), ((model.inverse_transform(code) - test) ** 2).mean()
    plt.plot(*point, "o", label=f"λ = {lam}")
plt.gca().set(xlabel="rate", ylabel="reconstruction error")
plt.legend()
plt.show()

# %% [markdown]
# ## Depth
#
# A second RBM learns from the first one's code. Its units are drawn as sums of the filters below.

# %%
deep = explorer.SparseDBN((144, 49), phi=0, lam=0.1, n_iter=30, random_state=0).fit(train)
figure, axes = plt.subplots(1, 2, figsize=(9, 4.5))
for layer, each in enumerate(axes):
    explorer.plot_filters(deep.features(layer)[:49], each).set_title(f"Layer {layer + 1}")
