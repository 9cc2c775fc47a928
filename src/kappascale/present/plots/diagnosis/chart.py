"""Bangdiwala's agreement chart.

Each category has a rectangle whose sides are the two raters' totals, and in it a square whose
side is the number that they agreed on. Rectangles that leave the diagonal show bias.
"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from kappascale.diagnosis.table import AgreementChart
from kappascale.present.plots import style


def draw(result: AgreementChart, ax: Axes) -> None:
    table = np.array(result.counts)
    heights, widths, agreed, n = table.sum(axis=1), table.sum(axis=0), table.diagonal(), table.sum()
    left, bottom = np.cumsum(widths) - widths, np.cumsum(heights) - heights
    inner_left = left + np.triu(table, 1).sum(axis=0)
    inner_bottom = bottom + np.tril(table, -1).sum(axis=1)
    totals: dict[str, Any] = {"color": style.PALE, "edgecolor": style.GREY, "linewidth": 0.6}
    ax.bar(left, heights, widths, bottom, align="edge", label="each rater's total", **totals)
    ax.bar(inner_left, agreed, agreed, inner_bottom, align="edge", color=style.BLUE, label="agreed")
    ax.plot([0, n], [0, n], "--", color=style.VERMILION, linewidth=1, label="no bias")

    names = np.array([style.label(name, 16) for name in result.categories], object)
    wide, tall = widths >= n / 25, heights >= n / 25
    slanted = sum(map(len, names[wide])) > 30 or widths[wide].min(initial=n) < n / 12
    turn: dict[str, Any] = {"rotation": 50, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks((left + widths / 2)[wide], names[wide], **(turn if slanted else {}))
    ax.set_yticks((bottom + heights / 2)[tall], names[tall])
    first, second = map(style.label, result.raters)
    ax.set(xlim=(0, n), ylim=(0, n), xlabel=second, ylabel=first, aspect="equal")
    ax.set_title("Agreement chart")
    ax.legend(loc="upper left")
    style.resize(ax, 5.6, 5.4)
