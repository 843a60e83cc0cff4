# %% [markdown]
# # 8. Three questions for a rat's hippocampus
#
# **Goals.** Go from spike times to three answers, each checked against chance: whether the groups
# of neurons that fire together on a track are present in rest, how selective each neuron is, and
# whether an RBM describes the whole population.
#
# The recording is from nelpy's example data (MIT licence). **Set `folder = None` to download it**
# (1.6 MB, once), or name the folder that holds it. Without it, a simulation stands in.

# %%
import matplotlib.pyplot as plt
import numpy as np

import explorer

folder = "."
try:
    # The rat runs from 4,423 s to 5,382 s, and then rests.
    run = explorer.load_data("linear-track", folder=folder, bin_width=0.1, start=4423, stop=5382)
    rest = explorer.load_data("linear-track", folder=folder, bin_width=0.1, start=5400, stop=6365)
except ValueError as error:
    print(error, "\n\nUSING SIMULATED SPIKES, with 8 assemblies of which 4 come back.\n")
    run = explorer.load_data("session", start=0, stop=60)
    rest = explorer.load_data("session", start=400, stop=460)
counts, position = run.examples, run.position
print(run, *run.notes, sep="\n")

# %% [markdown]
# ## 1. Are the assemblies present in rest?
#
# ### Which units fire together?
#
# A sparse RBM gives a sparse code even for noise, so a neat hidden unit proves nothing. The search
# is therefore repeated with each unit shifted in time by its own amount. That keeps rates and
# bursts, and destroys only the firing together. An assembly must beat what is found there.

# %%
found = explorer.find_assemblies(run)
print(f"{len(found)} assemblies. Each had to beat a strength of {found.threshold:.0f} nats.")
for number, (strength, members) in enumerate(zip(found.strengths, found.members, strict=True)):
    print(f"{number}: {strength:4.0f} nats, units", *np.array(run.feature_names)[members])
print(*found.notes, sep="\n")

# %%
_, (raster, activity) = plt.subplots(2, figsize=(9, 5), sharex=True, layout="constrained")
shown = slice(1000, 1400)
raster.imshow(counts[shown, found.order].T > 0, cmap="gray_r", aspect="auto")
raster.set(ylabel="Units, sorted by assembly", yticks=[])
activity.imshow(found.activity[shown].T, cmap="Greens", aspect="auto", interpolation="none")
_ = activity.set(xlabel=f"Bins of {run.bin_width} s", ylabel="Assembly")

# %% [markdown]
# ### A second opinion
#
# The field's standard is PCA followed by ICA. For each of our assemblies, here is the one of its
# own that shares the most members. Trust less what only one method finds.

# %%
ica = explorer.find_assemblies(run, method="ica")
print(f"ICA finds {len(ica)}.")
for number, members in enumerate(found.members if len(ica) else []):
    shared = (ica.members & members).sum(axis=1)
    print(f"{number}: {shared.max()} of its {members.sum()} members are in ICA's {shared.argmax()}")

# %% [markdown]
# ### Where is each active?
#
# The search never saw the rat's position. So an assembly that is active in one place, or in one
# direction of travel, is independent evidence that it is real. The spread is the interquartile
# range of the positions along the track.

# %%
centred = position - position.mean(axis=0)
along = centred @ np.linalg.svd(centred, full_matrices=False)[2][0]  # the track's long axis


def spread(places):
    return np.subtract(*np.percentile(places, [75, 25]))


print(f"The whole run has a spread of {spread(along):.0f} pixels.")
rows = -(-len(found) // 3)
figure = plt.figure(figsize=(11, 2.3 * rows), layout="constrained")
for number, active in enumerate(found.active.T):
    axes = figure.add_subplot(rows, 3, number + 1)
    axes.plot(run.bin_starts, along, color="lightgrey", linewidth=0.7)
    axes.plot(run.bin_starts[active], along[active], ".", color="#009E73", markersize=4)
    axes.set_title(f"Assembly {number}: spread {spread(along[active]):.0f} pixels", fontsize=10)
figure.supxlabel("Time, s")
_ = figure.supylabel("Position along the track, pixels")

# %% [markdown]
# ### Are they there in rest?
#
# An assembly's strength is how much its members fire together. Beating units that are shifted in
# time is not enough, because in rest all the units rise and fall together. So it must also beat
# the same weights shuffled across units, and what that shared rate gives its own members.
# The largest of those three p-values, corrected for the number of assemblies, is `q`.
# This rat has no rest before the track. With one, `before=` would test whether the assemblies grew.

# %%
returns = found.reactivation(rest)
returns[["strength", "p_shift", "p_identity", "p_rate", "q", "reactivated", "members"]].round(3)

# %%
explorer.plot_reactivation(returns)

# %% [markdown]
# ## 2. How selective is each neuron?
#
# Over short bins, the activity ratio of Eq. 12 mostly measures a unit's firing rate. What people
# publish is sparseness over a unit's mean responses to stimuli, or here to 20 places. A unit with
# few spikes looks sparse by chance, so each is tested against positions shifted in time.

# %%
tuning = explorer.sparseness(run, by=position)
over_bins = explorer.activity_ratio(counts, axis=0)
print(f"Median ratio over bins: {np.nanmedian(over_bins):.2f}")
print(f"Median ratio over places: {tuning.ratio.median():.2f}")
print(f"{(tuning.p < 0.05).sum()} of {tuning.p.count()} units are sparser than chance.")
print(f"Skaggs's information has a median of {tuning.information.median():.2f} bits a spike.")
explorer.plot_tuning(tuning)

# %% [markdown]
# ## 3. Does an RBM describe the population?
#
# Now each bin is a pattern of units that fire or do not. The RBM chooses its own settings, and is
# scored on blocks of time that it never saw. Its rivals are independent units, and the simplest
# model that has the right correlations between pairs. This takes about a minute.

# %%
fit = explorer.fit_population(run)
print(fit.verdict)
explorer.plot_population(fit)

# %% [markdown]
# **Try.** Which assemblies would you have called present from `p_shift` alone? Which of the
# sparsest units are grey, and how many spikes did they fire? Change `bin_width` to 0.025: which
# answers stay?
#
# For your own spikes, put their file in `load_data`. Each table has `to_csv`, and each figure has
# `savefig`. The commands `rbm-explorer assemblies`, `sparseness` and `population` write both.
