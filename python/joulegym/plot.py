"""The report's pictures of a results folder, and a model's scores, as matplotlib figures for a notebook.

Each function takes `Results` or a folder. `runs` is a query on `results.runs`, such as "policy != 'random'".
"""

import json
import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from joulegym._bridge import StrPath
from joulegym._results import Results

try:
    import matplotlib.pyplot as plt
    from matplotlib.axes import Axes
    from matplotlib.collections import PolyCollection
    from matplotlib.colors import to_rgb
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch
    from matplotlib.ticker import MaxNLocator
except ImportError as error:
    raise ImportError('joulegym.plot needs matplotlib: pip install "joulegym[plot]"') from error

__all__ = ["carbon", "energy", "fill", "gantt", "host_map", "scores"]

STYLE = json.loads(Path(__file__).with_name("style.json").read_bytes())  # the report reads it too
COLOURS: dict[str, str] = STYLE["colours"]
EMPTY, FULL, OVERLOAD, INTENSITY = (COLOURS[name] for name in ("empty", "full", "overloaded", "intensity"))
STATES = {state: COLOURS[state] for state in ("idle", "changing", "asleep", "off", "failed")}
STATE_LABELS: dict[str, str] = STYLE["state_labels"]
PARTS = {part["column"]: (part["label"], COLOURS[part["like"]]) for part in STYLE["energy_parts"]}
WAITS = pd.DataFrame(STYLE["waits"])
LINE_COLOURS: list[str] = STYLE["line_colours"]
LINES: list[dict[str, Any]]  # dashes take over where the colours run out
LINES = [{"color": colour, "ls": dashes, "lw": 1} for dashes in ("-", "--", ":", "-.") for colour in LINE_COLOURS]
MOST_RUNS = 24  # in one figure
WIDTH = 9  # inches


def energy(results: Results | StrPath, runs: str | None = None) -> Figure:
    """Draw where each policy's energy went, as means over its runs."""
    table = _labelled(_loaded(results), runs, by_training=False)
    if "energy_needed_kwh" not in table or table.energy_needed_kwh.isna().any():
        raise ValueError("the energy of some of these runs is not divided, as they are fills or from release 0.1.0")
    means = table.groupby("label", sort=False)[list(PARTS)].mean()
    _check_count(len(means))
    figure, axes = plt.subplots(figsize=(WIDTH, 1.3 + 0.35 * len(means)), layout="constrained")
    left = np.zeros(len(means))
    for column, (label, colour) in PARTS.items():
        if means[column].any():
            axes.barh(means.index, means[column], left=left, color=colour, label=label)
            left = left + means[column].to_numpy()
    for row, total in enumerate(left):
        axes.text(total, row, f" {total:,.4g}" if total < 1000 else f" {total:,.0f}", va="center")
    axes.set(xlabel="energy (kWh)", xlim=(0, 1.1 * left.max() or 1))
    axes.invert_yaxis()
    figure.legend(loc="outside lower center", ncols=6, frameon=False, fontsize="small")
    return figure


def host_map(results: Results | StrPath, runs: str | None = None) -> Figure:
    """Draw the hosts over time, by load and power state. A row of several hosts mixes their colours."""
    results = _loaded(results)
    rows = _rows(results, "host_map", runs)
    time = _TimeAxis.spanning(rows.time_s.min(), rows.until_s.max())
    if "fill" in results:  # its jobs come a second apart
        time = time._replace(unit_s=1, label="jobs arrived")
    legend: list[tuple[str, Any]]
    legend = [(f"{load:.0%} load", tuple(_load_colours(np.array([load]))[0])) for load in (0.1, 0.5, 1)]
    legend += [(STATE_LABELS["overloaded"], OVERLOAD)] if (rows.load > 1 + 1e-9).any() else []
    legend += [(STATE_LABELS[state], colour) for state, colour in STATES.items() if rows[state].any()]
    figure, panels = _host_panels(rows, time, (rows.first_host + rows.hosts).max(), legend)
    for axes, bands in panels:
        mixed = bands[list(STATES)].to_numpy() @ np.array([to_rgb(colour) for colour in STATES.values()])
        mixed += bands[["working"]].to_numpy() * _load_colours(bands.load.fillna(0).to_numpy())
        times = np.append(bands.time_s.unique(), bands.until_s.max()) / time.unit_s
        hosts = np.append(bands.first_host.unique(), (bands.first_host + bands.hosts).max()) - 0.5
        colours = (mixed / bands[["hosts"]].to_numpy()).clip(0, 1).reshape(len(times) - 1, len(hosts) - 1, 3)
        axes.pcolormesh(times, hosts, colours.swapaxes(0, 1), rasterized=True)
    return figure


def gantt(results: Results | StrPath, runs: str | None = None) -> Figure:
    """Draw batch jobs on the hosts that they held, in the colours of their waits."""
    rows = _rows(results, "gantt", runs)
    end = rows.end_s[rows.cut].min() if rows.cut.any() else rows.end_s.max()
    time = _TimeAxis.spanning(rows.start_s.min(), end)
    hosts = min(rows.hosts.min(), math.ceil(rows.to_host[rows.start_s <= end].max()))
    rows = rows.assign(wait=np.searchsorted(WAITS.from_s, rows.wait_s, side="right") - 1)
    drawn = WAITS.iloc[np.unique(rows.wait[(rows.start_s <= end) & (rows.from_host < hosts)])]
    figure, panels = _host_panels(rows, time, hosts, list(zip("wait " + drawn.label, drawn.colour, strict=True)))
    for axes, bars in panels:
        x = bars[["start_s", "end_s", "end_s", "start_s"]].to_numpy() / time.unit_s
        y = bars[["from_host", "from_host", "to_host", "to_host"]].to_numpy() - 0.5
        colours = WAITS.colour.to_numpy()[bars.wait]
        # An edge sets a bar off from its neighbours. It is thinner around a thin bar, which would be lost under it.
        corners = np.dstack([x, y])
        points = np.ptp(corners, axis=1) * 72 * axes.bbox.size / figure.dpi / axes.viewLim.size
        edges = np.minimum(points.min(axis=1) / 20, 0.2)
        axes.add_collection(PolyCollection(list(corners), facecolors=colours, edgecolors="white", linewidths=edges))
    return figure


def carbon(results: Results | StrPath, runs: str | None = None) -> Figure:
    """Draw each policy's load over the carbon intensity, with a panel for the sites of each series."""
    rows = _rows(results, "carbon", runs)
    time = _TimeAxis.spanning(rows.time_s.min(), rows.until_s.max())
    rows = rows.assign(middle=(rows.time_s + rows.until_s) / 2 / time.unit_s)
    figure, panels = _panels(rows, "region", time)
    for axes, region in panels:
        longest = region[region.label == region.label.iloc[region.until_s.argmax()]]
        behind = axes.twinx()
        behind.fill_between(longest.middle, longest.carbon_g_per_kwh, color=INTENSITY)
        for line, (label, run) in zip(LINES, region.groupby("label", sort=False), strict=False):
            axes.plot(run.middle, 100 * run.load, label=label, **line)
        behind.set(ylabel="carbon (g/kWh)")
        axes.set(ylabel="load (%)", zorder=1, facecolor="none")
        for side in (axes, behind):  # or the frame would hide a load of zero
            top = side.get_ylim()[1]
            side.set_ylim(-0.03 * top, top)
    _legend(figure, [*panels[0][0].get_lines(), Patch(color=INTENSITY, label="carbon intensity")])
    return figure


def fill(results: Results | StrPath, runs: str | None = None) -> Figure:
    """Draw GPU allocation and power against the demand that has arrived in a fill, as means over each policy's runs."""
    rows = _rows(results, "fill", runs, by_training=False)
    figure, (whole, close, power) = plt.subplots(1, 3, figsize=(WIDTH, 3.6), layout="constrained")
    for line, (label, points) in zip(LINES, rows.groupby("label", sort=False), strict=False):
        curve = points.groupby("arrived_percent")[["allocated_percent", "power_w"]].mean()
        whole.plot(curve.allocated_percent, label=label, **line)
        close.plot(curve.allocated_percent.loc[80:], **line)
        power.plot(curve.power_w / 1000, **line)
    for axes, name in ((whole, "allocated (%)"), (close, "allocated, up close (%)"), (power, "power (kW)")):
        axes.set(xlabel="GPU demand arrived (%)", ylabel=name)
    _legend(figure, list(whole.get_lines()))
    return figure


def scores(env: Any, most: int = 20) -> Figure:
    """Draw the best scores that an environment's teacher, a trained model, gave at the open decision.

    Beside them are the features in which those candidates differ. `env.unwrapped.scores()` is the whole table.
    """
    table = env.unwrapped.scores().head(most)
    features = table.iloc[:, 3:]
    features = features.loc[:, features.nunique() > 1]
    size = (max(WIDTH, 4 + 0.25 * features.shape[1]), 2.5 + 0.25 * len(table))
    figure, (left, right) = plt.subplots(1, 2, figsize=size, sharey=True, width_ratios=(1, 2), layout="constrained")
    left.scatter(table.score, table.index, color=np.where(table.chosen, OVERLOAD, FULL))
    left.set_yticks(table.index, ["not shown" if pd.isna(action) else str(action) for action in table.action])
    left.set(xlabel="score; the choice is red", ylabel="action", ylim=(len(table) - 0.5, -0.5))
    left.grid(axis="y", alpha=0.3)
    if features.empty:
        right.set_axis_off()
        left.set_title("the only candidate, taken unrated" if table.score.isna().all() else "all features are equal")
        return figure
    image = right.imshow((features - features.min()) / (features.max() - features.min()), aspect="auto", cmap="Blues")
    right.set_xticks(range(features.shape[1]), features.columns, rotation=60, ha="right", rotation_mode="anchor")
    figure.colorbar(image).set_ticks([0, 1], labels=["least", "greatest"])
    return figure


class _TimeAxis(NamedTuple):
    from_s: float
    to_s: float
    unit_s: float
    label: str

    @classmethod
    def spanning(cls, from_s: float, to_s: float) -> "_TimeAxis":
        longer = (unit for unit in STYLE["time_units"] if to_s - from_s > unit["above_s"])
        unit: dict[str, Any] = next(longer, {"seconds": 1, "name": "s"})
        return cls(from_s, to_s, unit["seconds"], f"time ({unit['name']})")


def _loaded(results: Results | StrPath) -> Results:
    return results if isinstance(results, Results) else Results(results)


def _labelled(results: Results, runs: str | None, by_training: bool) -> pd.DataFrame:
    """Return the chosen runs that did not fail, with a label that tells apart their policies and swept settings."""
    table = results.runs.query(runs) if runs else results.runs
    table = table[table.error.isna()]
    if table.empty:
        raise ValueError(f"{results.folder} has no finished run" + (f" with {runs}" if runs else ""))
    columns = list(table.columns)
    keys = columns[columns.index("error") + 1 : columns.index("duration_s")]  # the swept ones
    labels = table.policy.astype(str)
    for key in keys:
        labels += table[key].map(lambda value, key=key: "" if pd.isna(value) else f", {key}={value}")
    repeat = table.groupby([labels, "seed", "window", "train_seed"], dropna=False).cumcount()
    labels += repeat.map(lambda n: f" ({n + 1})" if n else "")  # of a policy that was given twice
    if by_training and table.train_seed.nunique() > 1:
        labels += table.train_seed.map(lambda seed: "" if pd.isna(seed) else f", training seed {seed:.0f}")
    return table.assign(label=labels.str.replace("$", r"\$"))  # or matplotlib would set it as mathematics


def _rows(results: Results | StrPath, name: str, runs: str | None, by_training: bool = True) -> pd.DataFrame:
    """Return a picture's rows for the chosen runs, each with its run's label."""
    results = _loaded(results)
    if name not in results:
        needs = {"gantt": "batch jobs and ", "carbon": "a carbon series and ", "fill": "a fill and "}.get(name, "")
        raise ValueError(f"{results.folder} has no table {name}: it needs {needs}--log timeline or all")
    labels = _labelled(results, None, by_training)
    chosen = _labelled(results, runs, by_training).run_id
    rows = results[name].merge(labels.loc[labels.run_id.isin(chosen), ["run_id", "label"]], on="run_id")
    if rows.empty:
        raise ValueError(f"{name} has no run with {runs}: it holds only the first seed and episode")
    _check_count(rows.label.nunique())
    return rows


def _check_count(runs: int) -> None:
    if runs > MOST_RUNS:
        raise ValueError(f"a figure holds {MOST_RUNS} policies or settings, not {runs}: choose some with runs=")


def _load_colours(loads: NDArray[Any]) -> NDArray[Any]:
    share = loads.reshape(-1, 1)
    return np.where(share > 1 + 1e-9, to_rgb(OVERLOAD), (1 - share) * to_rgb(EMPTY) + share * to_rgb(FULL))


Panels = list[tuple[Axes, pd.DataFrame]]


def _panels(rows: pd.DataFrame, by: str, time: _TimeAxis) -> tuple[Figure, Panels]:
    """Return a figure with a panel over time for each value of a column, and the rows of each panel."""
    groups = rows.groupby(by, sort=False)
    size = (WIDTH, 0.8 + 2 * len(groups))
    figure, grid = plt.subplots(len(groups), figsize=size, sharex=True, squeeze=False, layout="constrained")
    panels = []
    for axes, (name, own) in zip(grid[:, 0], groups, strict=True):
        axes.set(title=name, xlim=(time.from_s / time.unit_s, time.to_s / time.unit_s))
        panels.append((axes, own))
    grid[-1, 0].set_xlabel(time.label)
    return figure, panels


def _host_panels(
    rows: pd.DataFrame, time: _TimeAxis, hosts: int, legend: list[tuple[str, Any]]
) -> tuple[Figure, Panels]:
    figure, panels = _panels(rows, "label", time)
    for axes, _ in panels:
        axes.set(ylabel="host", ylim=(-0.5, hosts - 0.5))
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    _legend(figure, [Patch(color=colour, label=label) for label, colour in legend])
    return figure, panels


def _legend(figure: Figure, entries: list[Any]) -> None:
    """Put a legend below the panels, in as many columns as fit, and make the figure taller by its height."""
    for columns in range(5, 0, -1):
        legend = figure.legend(handles=entries, loc="outside lower center", ncols=columns, frameon=False, fontsize=8)
        box = legend.get_window_extent()
        if box.width <= figure.bbox.width or columns == 1:
            break
        legend.remove()
    figure.set_figheight(figure.get_figheight() + box.height / figure.dpi)
