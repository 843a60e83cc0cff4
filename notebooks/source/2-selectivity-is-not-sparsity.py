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
figure, axes = plt.subplots(1, 2, figsize=(9, 3), layout="constrained")
for bias in "selectivity", "sparsity", "both":
    model = explorer.SparseRBM(144, bias=bias, n_iter=15, random_state=0).fit(digits[:4500])
    for axis in 0, 1:
        ratios = explorer.activity_ratio(model.transform(digits[4500:]), axis)
        axes[axis].hist(ratios, bins=40, range=(0, 1), histtype="step", linewidth=2, label=bias)
axes[0].set(xlabel="lifetime ratio", ylabel="units")
axes[1].set(xlabel="population ratio", ylabel="examples")
axes[1].legend(title="bias")
plt.show()

# %% [markdown]
# Each bias alone makes its own histogram narrow, and leaves the other spread out.
