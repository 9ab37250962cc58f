"""Draws the results, at the width of a README."""

from pathlib import Path
from statistics import geometric_mean

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from .results import FASTEST, OURS, Results, Row, copy_ratios, figure, speed_ups

BLUE, GREY, RED, INK = "#0969da", "#8c959f", "#cf222e", "#1f2328"
MAX_NAMED_ROWS = 64
MAX_NAME_LENGTH = 28
STYLE = {
    "font.size": 9,
    "font.family": "sans-serif",
    # Text stays text, so the viewer's fonts draw it. DejaVu is the widest, so the others fit.
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "svg.fonttype": "none",
    "svg.hashsalt": "prim",  # the same figures give the same file
    "text.parse_math": False,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "grid.color": "#e6e9ec",
}


def draw(results: Results, path: Path) -> None:
    with matplotlib.rc_context(STYLE):
        # The background stays white, so that the chart reads on a dark page too.
        canvas = Figure(figsize=(8.6, 5.8), layout="constrained")
        top, bottom = canvas.subfigures(2, height_ratios=(1, 2))
        _draw_copy_ratios(top.subplots(), results)
        _draw_speed_ups(bottom.subplots(), results.rows)
        setup = results.setup
        caption = setup.get("Device") or f"{setup['CPU']}, {setup['Threads']} threads"
        canvas.supxlabel(caption, x=0.99, ha="right", fontsize=8, color=GREY)
        canvas.savefig(path, metadata={"Date": None, "Creator": None})


def _draw_copy_ratios(axes: Axes, results: Results) -> None:
    labels = []
    for lane, library in enumerate((*results.ours, FASTEST, *results.peers)):
        ratios = [ratio for ratio, _ in copy_ratios(results.rows, library)]
        labels.append(f"{library}  {figure(geometric_mean(ratios))}x" if ratios else library)
        if ratios:
            color = BLUE if library in OURS else GREY
            axes.plot(ratios, [lane] * len(ratios), "o", color=color, alpha=0.5, ms=5, mew=0)
            axes.plot(geometric_mean(ratios), lane, "|", color=INK, ms=14, mew=2)
    axes.axvline(1, color=INK, linewidth=0.8)
    axes.set_xscale("log")
    _tick_ratios(axes.xaxis)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.set_title("Time over a plain copy's, and its geometric mean (lower is better)")


def _draw_speed_ups(axes: Axes, rows: list[Row]) -> None:
    ranked = speed_ups(rows, FASTEST)[::-1]
    if not ranked:
        axes.set_axis_off()
        return
    ratios = [ratio for ratio, _ in ranked]
    colors = [BLUE if ratio >= 1 else RED for ratio in ratios]
    axes.bar(range(len(ratios)), [ratio - 1 for ratio in ratios], bottom=1, color=colors)
    axes.axhline(1, color=INK, linewidth=0.8)
    axes.set_yscale("log")
    axes.set_ylim(min(0.9, ratios[-1] / 1.1), max(3, ratios[0] * 1.1))
    axes.set_xlim(-1, len(ratios))
    _tick_ratios(axes.yaxis)
    names = [_shorten(name) for _, name in ranked] if len(ranked) <= MAX_NAMED_ROWS else []
    axes.set_xticks(range(len(names)), names, rotation=90, fontsize=7.5)
    mean = figure(geometric_mean(ratios))
    axes.set_title(f"prim's speed-up over the fastest peer on each row: {mean}x by geometric mean")


def _tick_ratios(axis: Axis) -> None:
    axis.set_major_locator(LogLocator(subs=(1, 3)))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}x"))
    axis.grid(True)


def _shorten(name: str) -> str:
    """Keeps the end, where an unnamed problem has its shape."""
    return name if len(name) <= MAX_NAME_LENGTH else "…" + name[1 - MAX_NAME_LENGTH :]
