"""Whether a pilot is fit to design a scale or a study from."""

import numpy as np

from kappascale.design import fitting
from kappascale.design.fitting import Pilot
from kappascale.errors import RatingsError, counted
from kappascale.ratings.model import Ratings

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
