"""What the pictures of a diagnosis share."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

from kappascale.present.formats import interval_heading
from kappascale.present.plots import style
from kappascale.result import Interval

MOST_ROWS = 50  # of a part that is drawn by itself


def dots(ax: Axes, rows: Sequence[tuple[object, float, Interval]], what: str, **more: Any) -> None:
    """A forest plot of names, estimates and intervals."""
    names, estimates, cis = zip(*rows, strict=True) if rows else ((), (), ())
    xlabel = f"{what}, {interval_heading(cis[0].confidence_level)}" if cis else what
    lows, highs = [ci.low for ci in cis], [ci.high for ci in cis]
    style.forest(ax, names, estimates, lows, highs, xlabel=xlabel, **more)
    style.resize(ax, 6.8, 1.5 + min(0.28 * len(rows), 4 + 0.08 * len(rows)))


def title(ax: Axes, what: str, shown: int, total: int) -> None:
    """A picture's title, which says so if only the weakest are drawn."""
    ax.set_title(what if shown >= total else f"{what}: the {shown} weakest of {total:,}")
