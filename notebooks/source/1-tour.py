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
# ## Put it in ipywidgets
#
# `widget()` is the whole view, and `widget(name)` is one of its plots. They fit in any ipywidgets
# layout, and any slider can drive them.

# %%
import ipywidgets

slider = ipywidgets.FloatSlider(view.phi, min=0, max=1, step=0.05, description="my φ")
slider.observe(lambda change: setattr(view, "phi", change.new), "value")
ipywidgets.VBox([slider, ipywidgets.HBox([view.widget("raster"), view.widget("lifetime")])])

# %% [markdown]
# ## Read its results
#
# `step` pauses the run and makes exactly that many updates. `model` is a scikit-learn estimator.
# To go on afterwards, press **Play** in the view.

# %%
view.step(300)
code = view.activations  # held-out examples × units
print("Mean lifetime ratio:", explorer.activity_ratio(code, axis=0).mean().round(3))
_ = explorer.plot_filters(view.model)

# %% [markdown]
# Next: [2. Selectivity is not sparsity](2-selectivity-is-not-sparsity.ipynb). To build a page of
# your own from these plots, see [10. Your own dashboard](10-your-own-dashboard.ipynb).
