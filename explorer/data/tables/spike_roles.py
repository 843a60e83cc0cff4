"""Tells whether a table holds spike times, and which of its columns say when and whose."""

import numpy as np

from explorer.data.errors import NeedsOption
from explorer.data.layout import LEFT_OUT
from explorer.data.options import ReadOptions
from explorer.data.spikes import trains
from explorer.data.spikes.trains import is_uneven, is_whole, names_time, names_unit, stated_rate
from explorer.data.tables.table import Table

_SOURCE = r"(chan(nel)?|ch|electrode|elec|tetrode)[\W_]*(id|number|no|index)?|i|ids?"
_GROUP = r"(shank|probe|session|subject|animal|mouse|population|region|area).*"
_TRIAL, _STIMULUS = r"trial.*", r"stim(ulus)?[\W_]*(id|name)?"
_MOST_COLUMNS = 16  # of a table of spikes whose names tell nothing
_WHICH = (
    "If each row is a spike, name its columns with `time=` and `unit=` (set `unit=False` if all "
    "are of one unit). If each row is a moment, set `time=False`."
)


def find_events(table: Table, options: ReadOptions) -> bool:
    """Return whether each row is one spike, and if so give every column its role.

    Raise NeedsOption if the columns are ambiguous, or the options do not say how to count spikes.
    """
    if options.denies_spikes:
        return False
    titles, given = table.free_titles(), table.having("unit") or table.having("label")
    named = [i for i, title in titles.items() if names_unit(title)]
    named = [i for i in named if "template" not in titles[i]] or named
    clocks = [i for i, title in titles.items() if names_time(title)]
    clocks.sort(key=lambda i: ("time" not in titles[i], not stated_rate(titles[i])))
    found = table.having("time") or clocks or _time_by_values(table, options, given or named)
    if not found:
        return False
    time, aside = found[0], {*found, *clocks, *table.titled(_TRIAL), *table.titled(_STIMULUS)}
    others = [i for i in table.features.tolist() if i not in aside]
    ids = [i for i in others if _could_be_ids(table, i)]
    sources = [i for i in table.titled(_SOURCE) if i in ids]
    units = given or (named or sources or ids)[: options.unit is not False]
    is_told = given or named or sources or options.unit is False
    if time in clocks and not _are_spikes(table, options, time, units):
        return False

    if named and options.label and given == table.having("label"):
        column = table.titles.get(given[0], given[0])
        raise NeedsOption(
            f"{table.name} has its units in {table.title(named[0])!r}. Set `stimulus={column!r}` "
            f"if the label's column holds stimuli, or `unit={column!r}` if it names the units."
        )
    trials, counts = table.titled(_TRIAL), table.titled("counts?|n_spikes|spike_count|rate")
    kin = [*named, *sources, *(i for i in table.titled(_GROUP) if i in ids)] if named else ids
    table.rivals = [i for i in kin if i not in units] if units and not given else []
    is_by_trial = options.trial is None and options.stimulus is not None and not options.bin_width
    table.give("trial", trials[:is_by_trial])
    if table.having("trial") and options.stimulus is None:
        table.give("stimulus", table.titled(_STIMULUS)[:1])
    table.give(LEFT_OUT, table.features.tolist())
    table.give("time", [time])
    table.give("unit", units)

    if time in clocks and not is_told and len(others) > len(units):
        raise NeedsOption(f"{table.name} has uneven times in {table.title(time)!r}. {_WHICH}")
    if counts:
        raise NeedsOption(
            f"{table.name} has a column {table.listed(counts)}, so its rows may not be single "
            "spikes. If they are, leave it out with `ignore=`. If not, give each unit a column."
        )
    if options.trial is None and trials and not table.having("trial"):
        raise NeedsOption(
            f"{table.name} has trials. Set `trial={table.title(trials[0])!r}` for one row of "
            "counts a trial. To count in bins, add each trial's start to its times if they start "
            "again, and set `trial=False`."
        )
    if options.stimulus is not None and not (table.having("trial") or options.bin_width):
        raise NeedsOption(
            "`stimulus` labels trials or bins. Name the trials' column with `trial=`, or set "
            "`bin_width=0.025`."
        )
    trains.check_width(table.name, options)
    return True


def _are_spikes(table: Table, options: ReadOptions, time: int, units: list[int]) -> bool:
    """Return whether a column named as time holds spike times, not a clock or a measurement."""
    times, title = table.values(time), table.titles[time].lower()
    is_irregular = is_uneven(np.diff(np.sort(times[np.isfinite(times)])))
    has_units = any(names_unit(name := table.title(i)) or name.lower() == "id" for i in units)
    is_alone = set(table.features.tolist()) <= {time, *units}
    if options.wants_spikes:
        is_labelled = is_alone and bool(table.having("label"))
        return is_irregular or has_units or is_labelled or options.names_spike_columns
    if not (is_irregular or (has_units and np.isfinite(times).any())):
        return False
    if is_alone:
        return title not in ("spikes", "sample")
    # "neuron, spikes, width" describes neurons: each comes once.
    told = [i for i in units if has_units or i in table.titled(_SOURCE)]
    repeats = any(len(set(table.cells(i))) < len(table.cells(i)) for i in told)
    return repeats and ("time" in title or (is_irregular and not is_whole(times)))


def _could_be_ids(table: Table, position: int) -> bool:
    """Return whether a column could hold units' ids: words, or whole numbers that repeat."""
    values = (column := table.values(position))[np.isfinite(column)]
    if position in table.worded or not len(values):
        return position in table.worded and not len(values)
    most = len(values) - 1 if len(table.features) == 2 else len(values) / 2
    return is_whole(values) and (len(values) < trains.SURE_SPIKES or len(set(values)) <= most)


def _time_by_values(table: Table, options: ReadOptions, units: list[int]) -> list[int]:
    """Return the position of a column whose values look like spike times, in a list of one or none.

    This serves where no column's name says so. It takes strong evidence unless the options ask for
    spikes, and raises NeedsOption if they ask but no one column stands out.
    """
    free = [i for i in table.features[: _MOST_COLUMNS + 3].tolist() if i not in units]
    is_pair, is_bare = len(free + units) == 2, all(map(str.isdigit, table.titles.values()))
    numeric = [i for i in free if i not in table.worded]
    is_narrow = is_pair or (is_bare and len(numeric) <= 4)
    if len(free) > _MOST_COLUMNS or not (options.wants_spikes or is_narrow):
        return []
    may_be_trains = len(numeric) > 1 and not (units or options.names_spike_columns)
    if may_be_trains and trains.padded_way(table.numbers[:, numeric], options, not is_bare):
        return []
    sure, possible = set(), set()
    candidates = free if is_pair or options.wants_spikes else numeric  # words may be classes
    for j in units or [j for j in candidates if _could_be_ids(table, j)]:
        ids = np.unique([str(row[j]) for row in table.rows[:10_000]], return_inverse=True)[1]
        for i in set(free) - {j}:
            known = np.flatnonzero(np.isfinite(column := table.values(i)))
            times, distinct = column[known], len(np.unique(column[known]))
            is_varied = distinct > max(len(times) / 2, ids.max() + 1)
            are_samples = is_varied and (is_pair or trains.are_samples(times))
            if trains.are_events(times, ids[known]):
                sure.add(i)
            elif (are_samples or not is_whole(times)) and (is_pair or units or ids.any()):
                possible.add(i)
    if len(sure) == 1 and (units or (is_narrow and sure <= set(free[:2]))):
        return list(sure)
    if not (options.names_spike_columns or (options.wants_spikes and sure | possible)):
        return []
    if len(possible) == 1 and not sure and (is_pair or units):
        steps = np.diff(table.values(min(possible)))
        if units or len(steps) < trains.SURE_SPIKES or not np.allclose(steps, steps[0], rtol=0.01):
            return list(possible)
    raise NeedsOption(f"{table.name} does not say what its columns are. {_WHICH}")


def find_trains(table: Table, options: ReadOptions) -> None:
    """Set `table.trains` if each row, or each column, lists one unit's spike times.

    Raise NeedsOption if the times have no bin width, or if only some lists are sorted.
    """
    if options.denies_spikes or options.names_spike_columns:
        return
    numbers = table.numbers[:, table.features] if table.roles else table.numbers
    table.trains = trains.padded_way(numbers, options, bool(table.titles))
    if not table.trains and numbers.shape[1] == 1 and "spiketime" in trains.letters(table.name):
        table.trains = "column"
    if table.trains:
        table.facts["Spikes"] = f"each {table.trains} lists one unit's times"
        trains.check_width(table.name, options)
    elif options.bin_width and any(map(trains.is_train, [*numbers[:50], *numbers.T[:50]])):
        raise NeedsOption(f"{table.name} may hold spike times, but not all are sorted. {_WHICH}")
