"""Tell measurements from categories, and measure agreement on them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kappascale.measure.catalogue import DEFINITIONS
from kappascale.measure.distances import Nominal, Quadratic
from kappascale.measure.inference import Inference
from kappascale.ratings.model import Ratings

if TYPE_CHECKING:
    from kappascale.measure.intraclass import IntraclassCorrelation

MOST_STEPS = 21  # 0 to 20, or 0 to 10 in halves, is still a rating scale


def are_measurements(ratings: Ratings) -> bool:
    """Whether the ratings are numbers that one would not expect to match exactly.

    That is so of fractions that seldom recur, and of a long scale on which near misses are
    common. Numbered classes are not: one is confused with a distant one as readily.
    """
    scale = ratings.scale
    if scale.declared or not scale.numeric or scale.positions is None:
        return False
    if (scale.positions % 1).any():
        return len(scale) > min(MOST_STEPS, max(ratings.n_ratings / 2, 5))
    if len(scale) <= MOST_STEPS:
        return False
    rows, fleiss = ratings.patterns(), DEFINITIONS["fleiss_kappa"]
    exact, near = (
        fleiss.fit(rows, Nominal(len(scale))),
        fleiss.fit(rows, Quadratic(scale.positions)),
    )
    return bool(near.estimate > exact.estimate + 0.2 or exact.observed > 0.9)


def intraclass_rows(ratings: Ratings, asked: Inference, only: bool) -> list[IntraclassCorrelation]:
    """The ICC's forms, single-rating agreement first. Counts allow only the one-way model."""
    from kappascale.measure.intraclass import FORMS, Form, intraclass_correlations

    forms = [form for form in FORMS if ratings.raters is not None or form.model == "oneway"]
    forms = sorted(forms, key=lambda form: form != Form())[: 1 if only else None]
    by_group = intraclass_correlations(ratings, forms, asked)
    return [row for i in range(len(forms)) for row in by_group[i :: len(forms)]]
