"""Two raters' cross-table as a heat map."""

from matplotlib.axes import Axes

from kappascale.diagnosis.table import CrossTable
from kappascale.present.plots import style


def draw(result: CrossTable, ax: Axes) -> None:
    first, second = map(style.label, result.raters)
    names = result.categories
    style.heat_map(ax, result.counts, names, names, xlabel=second, ylabel=first, legend="Subjects")
    ax.set_title("Cross-table")
