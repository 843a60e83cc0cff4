# %% [markdown]
# # 2. Selectivity is not sparsity
#
# **Goals.** Compute the activity ratio, and build a code that has one property without the other.
#
# - A unit is **selective** if it answers few examples over its lifetime.
# - An example's code is **sparse** if few units in the population answer it.
#
# One number measures both: $a = \text{mean}(x)^2 / \text{mean}(x^2)$. For zeros and ones it is
# the share of ones, so **lower is more selective, or sparser**.

# %%
import matplotlib.pyplot as plt
import numpy as np

import explorer

# %% [markdown]
# ## Exercise 1
#
# Write the activity ratio of a vector.


# %%
def ratio(x):
    # solution: return ...
    return x.mean() ** 2 / (x**2).mean()
    # end


explorer.check_answer("ratio", ratio)

# %% [markdown]
# The ratio ignores scale. A unit that barely answers anything, but does so evenly, scores 1.
# That is why the explorer counts silent units apart.

# %%
for x in [1, 0, 0, 0], [0.001, 0, 0, 0], [1, 1, 1, 1], [0.001] * 4:
    print(x, explorer.activity_ratio(x))

# %% [markdown]
# ## Exercise 2
#
# In code, **rows are examples and columns are units**. (Pictures are drawn the other way round, as
# in the paper.) Build a 10 × 10 code in which every unit is selective (a ratio of 0.3 or less),
# but every example that gets any answer gets a dense one (0.8 or more). An activation below 0.05 is
# no answer.

# %%
# solution: code = ...
code = np.zeros((10, 10))
code[:2, :] = 1
# end
explorer.check_answer("selective_not_sparse", code)

# %% [markdown]
# ## The same thing in a real model
#
# Predict: if we ask only for sparsity, which histogram is wide?

# %%
digits = explorer.load_data("digits").examples
figure, axes = plt.subplots(2, 3, figsize=(13, 7), layout="constrained")
for (above, below), bias in zip(axes.T, ["selectivity", "sparsity", "both"], strict=True):
    model = explorer.SparseRBM(144, bias=bias, n_iter=15, random_state=0).fit(digits[:4500])
    code = model.transform(digits[4500:])
    explorer.plot_raster(code[:80, :36], ax=above).set_title(f"bias = {bias}")
    explorer.plot_ratios(code, ax=below)
plt.show()

# %% [markdown]
# Each bias alone makes its own histogram narrow, and leaves the other spread out.
