# %% [markdown]
# # 8. Cell assemblies in a rat's hippocampus
#
# **Goals.** Go from spike times to the groups of neurons that fire together, check them against
# chance and against a second method, and see where on a track each is active.
#
# The recording is from nelpy's example data (MIT licence). **Set `folder = None` to download it**
# (1.6 MB, once), or name the folder that holds it. Without it, a simulation stands in.

# %%
import matplotlib.pyplot as plt
import numpy as np

import explorer

folder = "."
try:
    # The rat runs from 4,423 s to 5,382 s.
    data = explorer.load_data("linear-track", folder=folder, bin_width=0.1, start=4423, stop=5382)
    counts = data.examples
except ValueError as error:
    print(error, "\n\nUSING SIMULATED SPIKES, with 8 planted assemblies and no track.\n")
    data = explorer.load_data("assemblies")
    counts = data.examples[:5000]
print(f"{len(counts):,} bins of {data.bin_width} s, {counts.shape[1]} units", *data.notes, sep="\n")

# %% [markdown]
# ## How sparse is it?
#
# Both ratios are nearer 0 when fewer entries hold most of the spikes. A unit or a bin with no
# spikes has no ratio.

# %%
_, both = plt.subplots(1, 2, figsize=(9, 2.8), layout="constrained")
kinds = ("Lifetime", "Units", "#0072B2"), ("Population", "Bins", "#D55E00")
for axis, (kind, items, colour) in enumerate(kinds):
    both[axis].hist(explorer.activity_ratio(counts, axis), np.linspace(0, 1, 41), color=colour)
    both[axis].set(xlabel=f"{kind} activity ratio", ylabel=items)

# %% [markdown]
# ## Which units fire together?
#
# A sparse RBM gives a sparse code even for noise, so a neat hidden unit proves nothing. The search
# is therefore repeated with each unit shifted in time by its own amount. That keeps rates and
# bursts, and destroys only the firing together. An assembly must beat what is found there.

# %%
found = explorer.find_assemblies(counts)
print(f"{len(found)} assemblies. Each had to beat a strength of {found.threshold:.0f} nats.")
for number, (strength, members) in enumerate(zip(found.strengths, found.members, strict=True)):
    print(f"{number}: {strength:4.0f} nats, units", *np.array(data.feature_names)[members])
print(*found.notes, sep="\n")

# %%
_, (raster, activity) = plt.subplots(2, figsize=(9, 5), sharex=True, layout="constrained")
shown = slice(1000, 1400)
raster.imshow(counts[shown, found.order].T > 0, cmap="gray_r", aspect="auto")
raster.set(ylabel="Units, sorted by assembly", yticks=[])
activity.imshow(found.activity[shown].T, cmap="Greens", aspect="auto", interpolation="none")
_ = activity.set(xlabel=f"Bins of {data.bin_width} s", ylabel="Assembly")

# %% [markdown]
# ## A second opinion
#
# The field's standard is PCA followed by ICA. For each of our assemblies, here is the one of its
# own that shares the most members. Trust less what only one method finds.

# %%
ica = explorer.find_assemblies(counts, method="ica")
print(f"ICA finds {len(ica)}.")
for number, members in enumerate(found.members if len(ica) else []):
    shared = (ica.members & members).sum(axis=1)
    print(f"{number}: {shared.max()} of its {members.sum()} members are in ICA's {shared.argmax()}")

# %% [markdown]
# ## Where is each active?
#
# The search never saw the rat's position. So an assembly that is active in one place, or in one
# direction of travel, is independent evidence that it is real. The spread is the interquartile
# range of the positions along the track.

# %%
if data.position is None:
    print("The simulation has no track, but its truth is known.")
    for planted in data.truth > 0:
        shared = (found.members & planted).sum(axis=1)
        print(f"{shared.max()} of {planted.sum()} planted members are in {shared.argmax()}")
else:
    centred = data.position - data.position.mean(axis=0)
    along = centred @ np.linalg.svd(centred, full_matrices=False)[2][0]  # the track's long axis

    def spread(places):
        return np.subtract(*np.percentile(places, [75, 25]))

    print(f"The whole run has a spread of {spread(along):.0f} pixels.")
    rows = -(-len(found) // 3)
    figure = plt.figure(figsize=(11, 2.3 * rows), layout="constrained")
    for number, active in enumerate(found.active.T):
        axes = figure.add_subplot(rows, 3, number + 1)
        axes.plot(data.bin_starts, along, color="lightgrey", linewidth=0.7)
        axes.plot(data.bin_starts[active], along[active], ".", color="#009E73", markersize=4)
        axes.set_title(f"Assembly {number}: spread {spread(along[active]):.0f} pixels", fontsize=10)
    figure.supxlabel("Time, s")
    figure.supylabel("Position along the track, pixels")

# %% [markdown]
# **Try.** Which assemblies are active as the rat runs, and which when it stops? Change
# `bin_width` to 0.025, or give `find_assemblies` another `random_state`: which assemblies stay?
#
# For your own spikes, put their file in `load_data`, or run
# `rbm-explorer assemblies FILE --bin-width 0.025`.
