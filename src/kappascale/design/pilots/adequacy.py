"""Whether a pilot is fit to design a scale or a study from."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kappascale.design.pilots import fitting
from kappascale.design.pilots.fitting import Pilot
from kappascale.errors import RatingsError, counted
from kappascale.ratings.model import Ratings
from kappascale.ratings.scale import Scale

FEWEST_SUBJECTS = 10
FEWEST_CLUSTERS = 5
MOST_CATEGORIES = 200


def check_categories(ratings: Ratings) -> None:
    """Refuse a scale that is too long for k x k tables."""
    if ratings.scale.ordered:
        fitting.check_steps(ratings)
    elif (k := len(ratings.scale)) > MOST_CATEGORIES:
        raise RatingsError(f"There are {k:,} categories, and the limit is {MOST_CATEGORIES}.")


def too_little(pilot: Pilot) -> str | None:
    """The reason why nothing can be learnt from a pilot, if there is one."""
    if pilot.n_subjects < FEWEST_SUBJECTS:
        return (
            f"The pilot is too small: {counted(pilot.n_subjects, 'subject')} with two or more "
            f"ratings, where at least {FEWEST_SUBJECTS} are needed."
        )
    if np.count_nonzero(pilot.proportions) < 2:
        return "Only one category is in use, so the pilot cannot show the raters' skill."
    return None


def refuse_without_ratings(options: Mapping[str, Any]) -> None:
    """Keywords that are left over describe ratings, or are misspelt."""
    if given := [name for name, value in options.items() if value is not None]:
        raise RatingsError(f"`{given[0]}=` is not an option when no ratings are given.")


def uneven_spacing(scale: Scale) -> str | None:
    """A note that the categories count as steps 1, 2, 3, ..., if their own positions differ."""
    gaps = np.diff([] if scale.positions is None else scale.positions)
    if np.allclose(gaps, gaps[:1], atol=0):
        return None
    remedy = " If the scale has steps that nobody used, list them all with `order=`."
    return (
        f"The {len(scale)} values are unevenly spaced, but count here as {len(scale)} even steps."
        + remedy * (not scale.declared)
    )
