# %% [markdown]
# # 10. Your own dashboard
#
# **Goals.** Put the explorer's live plots beside a plot of your own, steer them with Panel's
# widgets, and serve the result as a web app.
#
# `view.plots` has each plot as a Panel component: `filters`, `raster`, `lifetime`, `population`,
# `curves` and `unit`. Every setting is a parameter with bounds, so Panel can make its slider. A
# function that is bound to `view.param.steps` is called as training goes on.

# %%
import panel as pn
from matplotlib.figure import Figure

import explorer

pn.extension(inline=True)  # so that it needs no internet
view = explorer.Explorer("digits", mu=0.05)


def activity(steps):
    figure = Figure(figsize=(4, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.plot(sorted(view.activations.mean(axis=0)))
    axes.set(title=f"Step {steps:,}", xlabel="Unit, sorted", ylabel="Mean activity", ylim=0)
    return pn.pane.Matplotlib(figure, dpi=100, width=400)


sliders = pn.Param(view, parameters=["mu", "phi", "lam"], show_name=False, default_layout=pn.Row)
plots = view.plots.filters, view.plots.unit, view.plots.lifetime, view.plots.raster
dashboard = pn.Column(sliders, pn.FlexBox(*plots, pn.bind(activity, view.param.steps)))
dashboard.servable()

# %% [markdown]
# Drag **φ** to 0, and click a filter. The run trains while any of its plots is shown.
#
# ## Serve it
#
# `servable()` has marked what a server should show. Run this in a terminal, in this notebook's
# folder. Each visitor gets a run of their own, which ends when they leave.
#
# ```
# panel serve 10-your-own-dashboard.ipynb --show
# ```
