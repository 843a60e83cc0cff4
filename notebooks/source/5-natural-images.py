# %% [markdown]
# # 5. Natural images and Gabor filters
#
# **Goals.** Learn edge detectors from photographs, and see that both sparsity and preprocessing
# are needed.
#
# Simple cells in the visual cortex answer small oriented edges, which Gabor functions describe
# well. We start from 14 × 14 patches of photographs.

# %%
import explorer

patches = explorer.load_data("photos").examples
_ = explorer.plot_filters(patches[:100] - patches.mean()).set_title("Patches")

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
for title, sliders in ("Plain", {"phi": 0}), ("Biased", {"mu": 0.02, "phi": 1}):
    model = explorer.SparseRBM(144, **sliders, **settings).fit(patches)
    explorer.plot_filters(model).set_title(title)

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
_ = explorer.plot_filters(mapped.fit(patches)).set_title("Topographic")

# %% [markdown]
# Follow a row with your eye: the edges turn, and move, a little at a time.
#
# Try it live. Set the topography to 1 and watch the map form. Then lower the whitening α to 0.01,
# or raise it to 3.

# %%
explorer.Explorer("photos", mu=0.02, phi=1)
