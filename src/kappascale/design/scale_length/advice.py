"""From one pilot to its number of steps, or to the reason why it gives none."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kappascale.design.paper.shapes import Shape
from kappascale.design.pilots import fitting
from kappascale.design.pilots.adequacy import too_little
from kappascale.design.pilots.fitting import Pilot
from kappascale.design.scale_length import prediction
from kappascale.errors import RatingsError, quoted
from kappascale.result import Interval

SMALL_PILOT = 30
LOWEST, HIGHEST = 0.01, 0.995  # the correlations for which advice is given
TOLERABLE_MISFIT = 0.05


@dataclass(frozen=True)
class Advice:
    """The model and its advice, for one group or for the whole pilot.

    `recommended` is the fewest steps that keep enough information, and `low` to `high` the
    range that the pilot allows; None is no advice, or more than 50. `correlation`, with its
    `ci`, is the plain model's and gives the information. Predicted agreement comes from
    `inflated_correlation` and `exact_share`, a model that misplaces the share `misfit` of the
    pilot's pairs. `proportions` and what follows it are the pilot's own.
    """

    group: Any = None
    recommended: int | None = None
    low: int | None = None
    high: int | None = None
    correlation: float = math.nan
    ci: Interval | None = None
    inflated_correlation: float = math.nan
    exact_share: float = math.nan
    misfit: float = math.nan
    proportions: tuple[float, ...] = ()
    n_subjects: int | None = None
    observed: float = math.nan
    kappa: float = math.nan
    quadratic_kappa: float = math.nan

    @property
    def predicts(self) -> bool:
        """Whether there is a model to predict from."""
        return not math.isnan(self.exact_share)


def from_correlation(correlation: float, shape: Shape, keep: float) -> Advice:
    """The plain model's advice at an assumed correlation."""
    if not isinstance(correlation, int | float) or not LOWEST <= correlation <= HIGHEST:
        raise RatingsError(
            f"`correlation=` must be from {LOWEST} to {HIGHEST}, not {quoted(correlation)}."
        )
    recommended, low, high = prediction.fewest_steps(shape, correlation, keep)
    return Advice(None, recommended, low, high, correlation, None, correlation, exact_share=0.0)


def from_pilot(
    pilot: Pilot, shape: Shape | None, keep: float, confidence_level: float
) -> tuple[Advice, list[str]]:
    """The advice, and what a reader should know about it."""
    advice = Advice(n_subjects=pilot.n_subjects)
    if reason := too_little(pilot):
        return advice, [reason]

    observed, kappa, quadratic = prediction.agreement(pilot.table)
    ci = pilot.interval(confidence_level)
    advice = replace(advice, observed=observed, kappa=kappa, quadratic_kappa=quadratic)
    advice = replace(advice, correlation=pilot.correlation, ci=ci)
    if reason := _obstacle(pilot.correlation, ci):
        return advice, [reason]

    rho, exact_share = fitting.fit_inflated(pilot.table)
    misfit, noise = pilot.misfit(prediction.predicted_table(pilot.proportions, rho, exact_share))
    z = pilot.quantile(confidence_level)
    recommended, low, high = prediction.fewest_steps(shape, pilot.correlation, keep, pilot, z)
    advice = replace(
        advice,
        recommended=recommended,
        low=low,
        high=high,
        inflated_correlation=rho,
        exact_share=exact_share,
        misfit=misfit,
        proportions=tuple(pilot.proportions.tolist()),
    )
    return advice, list(_cautions(pilot, misfit, noise))


def _obstacle(correlation: float, ci: Interval) -> str | None:
    if correlation > HIGHEST:
        return (
            "The raters agree perfectly, or nearly so, which does not show how finely they can "
            "judge. Pilot a scale with more steps."
        )
    if correlation < LOWEST or ci.low <= 0:
        return (
            "The pilot does not show that the raters agree more than by chance, and no number of "
            "steps can make up for that. Review the instructions, or rate more subjects."
        )
    if math.isnan(ci.low):
        return "The pilot's uncertainty is unknown: it needs subjects, or clusters, that differ."
    return None


def _cautions(pilot: Pilot, misfit: float, noise: float) -> Iterator[str]:
    if misfit > max(TOLERABLE_MISFIT, 1.5 * noise):
        yield (
            f"The model fits badly: it misplaces {misfit:.0%} of the pairs of ratings, where "
            f"sampling explains about {noise:.0%}. Take the predictions as rough, and check that "
            "the steps are in order and measure one thing."
        )
    if np.count_nonzero(pilot.proportions) == 2:
        yield (
            "A pilot with two steps in use predicts finer scales much worse than one with three "
            "or more. Take the predictions as rough."
        )
    if pilot.n_subjects < SMALL_PILOT:
        yield f"With under {SMALL_PILOT} subjects, the advice is often a few steps out."
