# %% [markdown]
# # 7. Your own data and your own target matrix
#
# **Goals.** Load a table as it is, read what each unit has learnt, and replace the ranked targets
# with your own idea.
#
# We make up a clinic's table. It has an id, a region, a few empty cells, and twelve measurements in
# three groups. Each of three conditions raises one group in some patients. To use your own
# file, put its path in `load_data`.

# %%
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import explorer

random, folder = np.random.default_rng(0), Path(tempfile.mkdtemp())
groups = {
    "heart": ["systolic", "diastolic", "pulse", "cholesterol"],
    "sugar": ["glucose", "hba1c", "insulin", "waist"],
    "liver": ["alt", "ast", "ggt", "bilirubin"],
}
has = {name: random.random(600) < 0.15 for name in groups}
table = pd.DataFrame({"patient_id": [f"P{number:03}" for number in range(600)]})
table["region"] = random.choice(["north", "south", "west"], 600)
for name, columns in groups.items():
    for column in columns:
        table[column] = random.normal(50, 10, 600) + 30 * has[name]
table.loc[[3, 7, 11], "insulin"] = np.nan
table["label"] = np.select(list(has.values()), list(groups), "well")
table.to_csv(folder / "clinic.csv", index=False)

# %% [markdown]
# Where a table could be read in two ways, `load_data` asks, and names the option that answers.

# %%
try:
    explorer.load_data(folder / "clinic.csv")
except ValueError as question:
    print(question.args[0])

data = explorer.load_data(folder / "clinic.csv", missing="fill")
print(data, *data.notes, sep="\n")

# %% [markdown]
# Always read the notes: they list each choice that the reader made. The model chooses a scaling
# that suits the numbers, and keeps it with the columns' names and the values that filled the gaps.
#
# `describe_units` says what each unit has learnt. Look for the three groups in `top_features`. A
# `twin` is another unit that answers almost alike. Use few units if you want to read them: with
# many more units than groups, each takes a small share of a group, and its weights are a mixture.

# %%
settings = {"random_state": 0}
model = explorer.SparseRBM(6, **settings).fit(data)
explorer.save(model, folder / "clinic.rbm")
pd.set_option("display.max_colwidth", 60)
explorer.describe_units(model, data)[["label", "top_features", "top_examples", "twin"]]

# %%
explorer.plot_filters(model).set_title("What each unit weighs")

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
    _, classes = np.unique(data.labels, return_inverse=True)

    def by_condition(h, rows):
        return label_targets(classes[rows], h.shape[1], 4)

    guided = explorer.SparseRBM(8, phi=1, targets=by_condition, **settings).fit(data)
    explorer.plot_raster(guided.transform(data), data.labels)
else:
    print("Finish the exercise first.")

# %% [markdown]
# The live view takes your data too. Without images, it draws named bars.

# %%
explorer.Explorer(data, n_components=6)
