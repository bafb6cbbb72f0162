"""The look that all plots share, and the two kinds that several reports draw."""

import io
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from edge_iris.research.draws import Spread
from edge_iris.research.report import Illustration

# Okabe and Ito's colours, which stay apart for colour-blind readers.
BLUE, ORANGE, GREEN, PINK = COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7")
INK = "#1c2530"

_WIDTH_INCHES = 8.4
_LEGEND_CHARACTERS, _KEY_CHARACTERS = 110, 8
_MARKERS = "os^D"


def new_axes(x_label: str, y_label: str, height: float = 3.8) -> Axes:
    """Empty axes on a figure of their own; pyplot and its windows are never involved."""
    axes = Figure(figsize=(_WIDTH_INCHES, height), layout="constrained").add_subplot()
    axes.set(xlabel=x_label, ylabel=y_label, axisbelow=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e4e8ed")
    return axes


def finished(axes: Axes, caption: str) -> Illustration:
    """The plot as a vector picture, with its legend above it."""
    figure = axes.get_figure(root=True)
    assert figure is not None
    if labels := axes.get_legend_handles_labels()[1]:
        columns = _LEGEND_CHARACTERS // (max(map(len, labels)) + _KEY_CHARACTERS)
        figure.legend(loc="outside upper center", ncols=max(1, columns), frameon=False)
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", metadata={"Date": None, "Creator": None})
    return Illustration(caption, drawing.getvalue(), "image/svg+xml")


def curves(
    x_label: str,
    y_label: str,
    steps: Sequence[int],
    ours: Mapping[str, Sequence[Spread]],
    printed: Mapping[int, float] | None = None,
) -> Axes:
    """Shares at evenly spaced steps with their intervals as bands, and a paper's as crosses."""
    axes = new_axes(x_label, y_label)
    x = np.arange(len(steps))
    for (name, figures), colour, marker in zip(ours.items(), COLOURS, _MARKERS, strict=False):
        axes.plot(x, [each.mean for each in figures], color=colour, marker=marker, label=name)
        lows, highs = [each.low for each in figures], [each.high for each in figures]
        axes.fill_between(x, lows, highs, color=colour, alpha=0.12, linewidth=0)
    if printed and (shown := [step for step in steps if step in printed]):
        places, values = [steps.index(step) for step in shown], [printed[step] for step in shown]
        axes.plot(places, values, "x--", color=INK, linewidth=1, label="Printed")
    axes.set_xticks(x, [str(step) for step in steps])
    axes.set_ylim(0, 1.02)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return axes


def bars(x_label: str, names: Sequence[str], ours: Mapping[str, Sequence[Spread]]) -> Axes:
    """A group of level bars for each name, with intervals as whiskers."""
    axes = new_axes(x_label, "", height=1.1 + len(names) * (0.1 + 0.13 * len(ours)))
    thickness = 0.8 / len(ours)
    for index, (name, figures) in enumerate(ours.items()):
        y = np.arange(len(names)) + (index - (len(ours) - 1) / 2) * thickness
        means = [each.mean for each in figures]
        axes.barh(y, means, thickness, color=COLOURS[index], label=name if len(ours) > 1 else None)
        lows, highs = [each.low for each in figures], [each.high for each in figures]
        axes.hlines(y, lows, highs, color=INK, linewidth=1)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlim=(0, 1.01), ylim=(len(names) - 0.4, -0.6))
    axes.grid(axis="y", visible=False)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return axes
