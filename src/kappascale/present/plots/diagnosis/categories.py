"""Each category's coefficient against the rest, with the weakest marked."""

from matplotlib.axes import Axes

from kappascale.diagnosis.categories import Categories
from kappascale.present.plots.diagnosis.common import MOST_ROWS, dots, title


def draw(result: Categories, ax: Axes, most: int = MOST_ROWS) -> None:
    rows, weakest = (
        result.rows if len(result.rows) <= most else result.ranked[:most],
        result.weakest,
    )
    dots(
        ax,
        [(row.category, row.estimate, row.ci) for row in rows],
        f"{result.coefficient} against the rest",
        highlight=[i for i, row in enumerate(rows) if row is weakest],
    )
    title(ax, "Categories", len(rows), len(result.rows))
