"""Random commands for any page: those that its controls could send, and those that none could."""

import json

from explorer.runs.families import ANY_SETTINGS

SMALL = {  # a quick start for each page
    "learn": "",
    "explore": "data=bars",
    "concepts": "",
    "algorithm": "",
    "compare": "data=bars",
    "map": "",
    "deep": "",
    "recording": "",
    "results": "",
}
ODD_VALUES = [None, -1, 1e308, 10**400, float("nan"), True, "<x>", "\ud800", [], {}, {"a": 1}]
ODD_VALUES += [[[1, "a"]], [1e308, -1e308], [[0, 0]] * 5000, [10**400, 1], {"mu": []}, "x" * 50_000]
ODD_MESSAGES = [b"", b"\xff", b"{}", b"[1, 2, 3]", b'["mu", 0.1]', b'["mu", 0.1, "x"]\nx']
ODD_MESSAGES += [b'["mu", %b, 1]' % (b"[" * depth + b"]" * depth) for depth in (3, 500, 100_000)]
_WORDS = {
    "drawer": ["", "Share", "Export", "Your data", "Edit"],
    "preset": ["Plain RBM", "Bars, with a known answer", "c", "own", "l1", "mu", "Custom"],
    "family": ["autoencoder", "autoencoder", "rbm"],
    "bias": ["both", "selectivity", "sparsity", "none"],
    "data": ["bars", "bars", "bars", "digits"],
    "part": ["update", "draw", "dream"],
    "paper": ["sr-dbn", "goh2010"],
    "question": ["assemblies", "selectivity"],  # the others take too long
    "find": ["0 to 100", ""],
    "test": ["450 to 600"],
    "marking": ["find", "test"],
    "x": ["lam", "phi"],
    "y": ["lam", "mu"],
    "change": ["restarts", "continues"],
    "states": ["Sampled", "On or off"],
    "view": ["filters", "matches", "network", "parts"],
    "lesson": [
        ["one", "data=bars", ["parts", "plain-parts", "mu"], False],
        ["two", "data=bars", ["pixels", "network"], True],
        ["three", "data=bars&family=autoencoder", ["unit", "targets", "bias"], False],
    ],
    "ink": ["Half", "Off"],
    "tool": ["Eraser", "Pen"],
    "measure": ["silent"],
    "hide": [["controls"]],
    "enlarged.aspect": [0.5, 2.2],
    "read.role": [[0, "label"], [1, "left out"], [1, "time"], [0, "feature"]],
    "own-examples": [True],
    "n_components": [5, 30],
    "batch_size": [7, 50],
    "temperatures": [1, 2],
    "gibbs_steps": [1, 2],
    **{name: ["1", "2", "3"] for name in ("runs", "layer", "column", "row", "zoom")},
}
_SLOW = ("export", "take-home", "upload", "upload.piece")


def plausible(random, page):
    name = random.choice([name for name in page.handlers if name not in _SLOW])
    if random.random() < 0.4:  # the many settings would crowd out the rest
        name = random.choice(
            [each for each in page.handlers if each not in (*ANY_SETTINGS, *_SLOW)]
        )
    if name == "enlarge":
        return name, random.choice(["", *page.screen.enlargeable])
    if name in _WORDS:
        return name, random.choice(_WORDS[name])
    if setting := ANY_SETTINGS.get(name):
        if setting.choices or not setting.bounds:
            return name, random.choice(setting.choices or (True, False))
        low, high = setting.page_bounds or setting.bounds
        return name, type(setting.default)(random.uniform(low, min(high, low + 0.5)))
    if name in ("seek", "step", "unit", "example", "edit"):
        return name, random.choice([0, 1, 3, 12])
    points = [[random.uniform(0, 11), random.uniform(0, 11)] for _ in range(3)]
    return name, points if name.endswith("stroke") else points[0]


def malformed(random, page):
    if random.random() < 0.15:
        return random.choice(ODD_MESSAGES)
    line = json.dumps([random.choice([*page.handlers, "?"]), random.choice(ODD_VALUES), 0]).encode()
    return line + b"\nbytes" * (random.random() < 0.1)
