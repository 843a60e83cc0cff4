# %% [markdown]
# # 7. Your own data and your own target matrix
#
# **Goals.** Load a table, save a model, and replace the ranked targets with your own idea.
#
# We simulate a recording: 24 neurons, in three groups that each prefer one odour. To use your own
# file, put its path in `load_data`. If it holds spike times rather than counts (a `time,unit`
# table, NWB, a phy folder or MATLAB cells), add a width in seconds, such as `bin_width=0.025`.

# %%
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import explorer

random, folder = np.random.default_rng(0), Path(tempfile.mkdtemp())
odour = random.integers(3, size=600)
counts = random.poisson(np.where(np.arange(24) // 8 == odour[:, None], 6, 1))
table = pd.DataFrame(counts).add_prefix("neuron ").assign(label=odour)
table.to_csv(folder / "spikes.csv", sep=";")

data = explorer.load_data(folder / "spikes.csv")
print(data, *data.notes, sep="\n")

# %% [markdown]
# Always read the notes: they list each choice that the reader made. The numbers are as given.
# The model chooses a scaling that suits them, and saves it with the columns' names.

# %%
settings = {"n_iter": 100, "random_state": 0}
model = explorer.SparseRBM(6, mu=0.2, **settings).fit(data)
print(model.visible_, "units, scaling", model.scaling_)
explorer.save(model, folder / "spikes.rbm")
print(explorer.load(folder / "spikes.rbm").transform(data).shape)

# %% [markdown]
# ## Exercise
#
# The target matrix P can say anything. Make unit $j$ stand for class $j$ modulo the number of
# classes: return examples × units, with 1 where the unit's class is the example's, and 0 elsewhere.


# %%
def label_targets(labels, n_units, n_classes):
    # solution: return ...
    return np.arange(n_units) % n_classes == labels[:, None]
    # end


explorer.check_answer("label_targets", label_targets)

# %% [markdown]
# `targets` is called for each batch, with its activations and its row numbers in your data.

# %%
if explorer.check_answer("label_targets", label_targets):

    def by_odour(h, rows):
        return label_targets(data.labels[rows], h.shape[1], 3)

    guided = explorer.SparseRBM(6, phi=1, targets=by_odour, **settings).fit(data)
    explorer.plot_raster(guided.transform(data), data.labels)
else:
    print("Finish the exercise first.")

# %% [markdown]
# The live view takes your data too. Without images, it draws named bars.

# %%
explorer.Explorer(data, mu=0.2, n_components=12)
