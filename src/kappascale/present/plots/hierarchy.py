"""A coefficient and its interval at each level of leniency."""

from matplotlib.axes import Axes

from kappascale.diagnosis.hierarchy import Hierarchy
from kappascale.present.plots import style


def draw(result: Hierarchy, ax: Axes) -> None:
    rows = [(tier.label, tier.estimate, tier.ci.low, tier.ci.high) for tier in result.levels]
    names, estimates, lows, highs = zip(*rows, strict=True)
    style.forest(ax, names, estimates, lows, highs, xlabel=result.title, reference=estimates[0])
