"""Coefficients with their intervals, or the headline in each group."""

from matplotlib.axes import Axes

from kappascale.present.plots.coefficient import draw_rows
from kappascale.studies.agreement import Agreement


def draw(result: Agreement, ax: Axes) -> None:
    if result.data.groups:
        rows = result.headlines
        draw_rows(ax, [row.group for row in rows], rows, result.headline.title)
    else:
        rows = result.coefficients
        draw_rows(ax, [row.title for row in rows], rows, "Estimate", highlight=[0])
