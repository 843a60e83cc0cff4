# %% [markdown]
# # 1. The tour
#
# **Goals.** Watch a restricted Boltzmann machine (RBM) learn, steer it, and take its results into
# your own code. Run each cell with Shift+Enter.
#
# The view below learns from real handwritten digits. Drag **φ** to 0 for a plain RBM, then back.
# Lower **μ**. Click a filter to see what it answers.

# %%
import explorer

view = explorer.Explorer(data="digits", mu=0.05, phi=0.5, lam=0.0)
view

# %% [markdown]
# ## Steer it from code
#
# Every setting is an attribute. The sliders above follow.

# %%
view.mu = 0.02

# %% [markdown]
# ## Read its results
#
# `step` pauses the run and makes exactly that many updates. `model` is a scikit-learn estimator.

# %%
view.step(300)
code = view.activations  # held-out examples × units
print("Mean lifetime ratio:", explorer.activity_ratio(code, axis=0).mean().round(3))
print("Filters:", view.model.components_.shape)

# %% [markdown]
# ## Put it in ipywidgets
#
# `widget()` fits in any ipywidgets layout, and any slider can drive it.

# %%
import ipywidgets

slider = ipywidgets.FloatSlider(view.phi, min=0, max=1, step=0.05, description="my φ")
slider.observe(lambda change: setattr(view, "phi", change.new), "value")
view.play()
ipywidgets.VBox([slider, view.widget()])

# %% [markdown]
# Next: [2. Selectivity is not sparsity](2-selectivity-is-not-sparsity.ipynb).
