"""The most confused pairs of categories, beside what chance would give."""

from matplotlib.axes import Axes

from kappascale.diagnosis.confusions import Confusions
from kappascale.present.plots import style
from kappascale.present.plots.diagnosis.common import MOST_ROWS, dots


def draw(result: Confusions, ax: Axes, most: int = MOST_ROWS) -> None:
    rows = result.rows[:most]
    names = [f"{style.label(row.first, 17)} and {style.label(row.second, 17)}" for row in rows]
    points = [(name, row.share, row.ci) for name, row in zip(names, rows, strict=True)]
    dots(ax, points, "Share of disagreements")
    by_chance = [row.chance_share for row in rows]
    ax.plot(by_chance, range(len(rows)), "|", color=style.INK, markersize=9, label="by chance")
    ax.legend(loc="lower right")
    ax.set_title("Most confused categories")
