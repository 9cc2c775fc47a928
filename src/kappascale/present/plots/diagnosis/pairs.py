"""The coefficient of each pair of raters: as intervals for a few pairs, or else as a matrix."""

from collections import Counter

import numpy as np
from matplotlib.axes import Axes

from kappascale.diagnosis.pairs import Pairs
from kappascale.present.plots import style
from kappascale.present.plots.diagnosis.common import MOST_ROWS, dots
from kappascale.ratings.labels import natural

MOST_AS_INTERVALS = 10


def draw(result: Pairs, ax: Axes, most: int = MOST_ROWS) -> None:
    ax.set_title("Pairs of raters")
    if len(result.rows) > MOST_AS_INTERVALS:
        _matrix(result, ax, most)
        return
    points = [
        (f"{style.label(row.first, 17)} and {style.label(row.second, 17)}", row.estimate, row.ci)
        for row in result.rows
    ]
    dots(ax, points, result.coefficient)


def _matrix(result: Pairs, ax: Axes, most: int) -> None:
    shared = Counter[object]()
    for row in result.rows:
        shared.update({row.first: row.n_subjects, row.second: row.n_subjects})
    names = sorted((name for name, _ in shared.most_common(most)), key=natural)
    place = {name: j for j, name in enumerate(names)}
    matrix = np.full((len(names), len(names)), np.nan)
    for row in result.rows:
        if row.first in place and row.second in place:
            a, b = place[row.first], place[row.second]
            matrix[a, b] = matrix[b, a] = row.estimate
    legend = f"{result.coefficient} (grey: none)"
    style.heat_map(
        ax, matrix, names, names, xlabel="", ylabel="", legend=legend, cell_format="{:z.2f}"
    )
    if len(names) < len(shared) or not result.complete:
        ax.set_title(f"Pairs among the {len(names)} busiest raters")
