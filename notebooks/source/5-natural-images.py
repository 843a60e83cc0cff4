# %% [markdown]
# # 5. Natural images and Gabor filters
#
# **Goals.** Learn edge detectors from photographs, and see that both sparsity and preprocessing
# are needed.
#
# Simple cells in the visual cortex answer small oriented edges, which Gabor functions describe
# well. We start from 14 × 14 patches of photographs.

# %%
import matplotlib.pyplot as plt
from skimage.util import montage

import explorer


def show(rows, title):
    tiles = rows.reshape(-1, 14, 14)
    plt.figure(figsize=(4.5, 4.5))
    plt.imshow(montage(tiles, rescale_intensity=True, padding_width=1, fill=1), cmap="gray")
    plt.title(title)
    plt.axis("off")


patches = explorer.load_data("photos").examples
show(patches[:100], "Patches")

# %% [markdown]
# ## Exercise
#
# Most of what differs between patches is their brightness, which says nothing about shape.
# Remove each patch's own mean. Each row is a patch.


# %%
def remove_means(patches):
    # solution: return ...
    return patches - patches.mean(axis=1, keepdims=True)
    # end


explorer.check_answer("remove_means", remove_means)

# %% [markdown]
# `scaling="whiten"` does that, and then evens out the remaining correlations, so that smooth
# gradients no longer drown the edges. The values are no longer from 0 to 1, so the visible units
# are Gaussian. Predict: will a plain RBM find edges?

# %%
settings = {"visible": "gaussian", "scaling": "whiten", "n_iter": 25, "random_state": 0}
show(explorer.SparseRBM(144, phi=0, **settings).fit(patches).components_, "Plain")
show(explorer.SparseRBM(144, mu=0.02, phi=1, **settings).fit(patches).components_, "Biased")

# %% [markdown]
# Whitened data looks the same in every direction as far as its variance goes, so a plain RBM has
# no reason to prefer one. Sparsity picks the directions that are rarely, but strongly, active.
#
# ## A map, as in the cortex
#
# So far a unit's place in the picture means nothing. In the visual cortex, neighbouring cells
# prefer similar edges. `topography` blurs the response over each unit's neighbours before it is
# ranked, so neighbours are asked to fire together. The picture's opposite sides are joined.

# %%
mapped = explorer.SparseRBM(144, mu=0.05, phi=1, topography=1, whitening=1, **settings)
show(mapped.fit(patches).components_, "Topographic")

# %% [markdown]
# Follow a row with your eye: the edges turn, and move, a little at a time.
#
# Try it live. Set the topography to 1 and watch the map form. Then lower the whitening α to 0.01,
# or raise it to 3.

# %%
explorer.Explorer("photos", mu=0.02, phi=1)
