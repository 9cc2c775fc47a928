"""The most disputed subjects, with ties marked."""

from matplotlib.axes import Axes

from kappascale.diagnosis.subjects import Subjects
from kappascale.present.plots import style
from kappascale.present.plots.diagnosis.common import MOST_ROWS


def draw(result: Subjects, ax: Axes, most: int = MOST_ROWS) -> None:
    rows = result.rows[:most]
    style.resize(ax, 6.8, 1.5 + 0.22 * len(rows))
    colours = [style.VERMILION if row.tie else style.BLUE for row in rows]
    bars = ax.barh(range(len(rows)), [row.disagreement for row in rows], 0.6, color=colours)
    verdicts = ["tie" if row.tie else style.label(row.majority, 16) for row in rows]
    ax.bar_label(bars, verdicts, padding=3, fontsize=8)
    names = [row.subject if row.group is None else (row.subject, row.group) for row in rows]
    style.name_ticks(ax, "y", names)
    ax.margins(x=0.2)
    ax.set(xlabel="Disagreement, and the majority label", ylim=(max(len(rows), 1) - 0.4, -0.6))
    ax.set_title(f"Disputed subjects: {len(rows)} of {result.n_disputed:,}")
