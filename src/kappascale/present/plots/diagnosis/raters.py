"""Each rater's agreement with the others. A crowd is drawn against its numbers of subjects."""

from matplotlib.axes import Axes
from matplotlib.ticker import LogFormatter

from kappascale.diagnosis.raters import Raters
from kappascale.present.plots import style
from kappascale.present.plots.diagnosis.common import MOST_ROWS, dots

AGREEMENT = "Agreement with the others"
MOST_NAMED = 5


def draw(result: Raters, ax: Axes, most: int = MOST_ROWS) -> None:
    if len(result.rows) > most:
        _crowd(result, ax)
        return
    if len(result.rows) == 2 and result.rows[0].lean == result.rows[0].lean:
        leans = [(row.rater, row.lean, row.lean_ci) for row in result.rows]
        dots(ax, leans, "Mean rating less the other's", reference=0)
    else:
        points = [(row.rater, row.agreement, row.agreement_ci) for row in result.rows]
        dots(ax, points, AGREEMENT, highlight=[i for i, r in enumerate(result.rows) if r.outlier])
    ax.set_title("Raters (diamonds are outliers)" if result.outliers else "Raters")


def _crowd(result: Raters, ax: Axes) -> None:
    kinds = ((False, "rater", "o", style.BLUE, 0.45), (True, "outlier", "D", style.VERMILION, 1))
    for outlier, name, marker, colour, alpha in kinds:
        if rows := [row for row in result.rows if row.outlier == outlier and row.n_subjects]:
            x, y = [row.n_subjects for row in rows], [row.agreement for row in rows]
            ax.plot(x, y, marker, color=colour, alpha=alpha, markeredgewidth=0, label=name)
    sizes = [row.n_subjects for row in result.rows if row.n_subjects]
    if max(sizes) > 10 * min(sizes):
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.xaxis.set_minor_formatter(LogFormatter())
    else:
        style.whole_ticks(ax)
    ax.margins(x=0.12)
    _name_outliers(result, ax)
    if result.outliers:
        ax.legend()
    ax.set(xlabel="Subjects rated", ylabel=AGREEMENT, title=f"{len(result.rows):,} raters")
    ax.grid(axis="y")


def _name_outliers(result: Raters, ax: Axes) -> None:
    """Name the first few, but none that would be written over another."""
    ax.autoscale_view()
    taken: list[tuple[float, float]] = []
    for row in result.outliers[:MOST_NAMED]:
        point = (row.n_subjects, row.agreement)
        x, y = (ax.transScale + ax.transLimits).transform(point)
        if all(abs(x - a) > 0.2 or abs(y - b) > 0.045 for a, b in taken):
            taken.append((x, y))
            name = style.label(row.rater, 16)
            ax.annotate(name, point, (5, -3), textcoords="offset points", fontsize=8)
