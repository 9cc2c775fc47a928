"""What a plan assumes of the raters: the user's own values, or a pilot's."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from kappascale.design import adequacy, advice, fitting, populations, prediction, shapes
from kappascale.design.fitting import Pilot
from kappascale.design.shapes import Shape
from kappascale.errors import RatingsError, quoted
from kappascale.measure.catalogue import DEFINITIONS, Definition, default_for, definition_of
from kappascale.measure.distances import Distance
from kappascale.measure.inference import Inference, uncertainty
from kappascale.measure.variance import variance_of
from kappascale.measure.weights import Weights, distance_for
from kappascale.ratings.arrays import Floats
from kappascale.ratings.model import Ratings
from kappascale.ratings.patterns import Patterns
from kappascale.ratings.scale import Scale
from kappascale.result import Interval

MOST_RATERS = 100
FOR_MORE_RATERS = {"cohen_kappa": "conger_kappa", "scott_pi": "fleiss_kappa"}


@dataclass(frozen=True)
class Assumptions:
    """The coefficient's true value `kappa`, the scale and its use, and the number of raters.

    `pilot_kappa` and `pilot_ci` are what a pilot showed, on its own scale.
    """

    kappa: float
    proportions: Floats
    scale: Scale
    n_raters: int
    group: Any = None
    pilot_kappa: float = np.nan
    pilot_ci: Interval | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Request:
    """The options of `plan` that say what is assumed and how it will be measured."""

    kappa: float | None
    n_raters: int | None
    shape: Shape | None
    k: int | None
    coefficient: str | None
    weights: Weights
    level: str | None
    asked: Inference

    def __post_init__(self) -> None:
        if self.kappa is not None and not (
            isinstance(self.kappa, int | float) and 0 <= self.kappa < 1
        ):
            raise RatingsError(
                f"`kappa=` must be at least 0 and below 1, not {quoted(self.kappa)}."
            )
        check_count("n_raters", self.n_raters, 2, MOST_RATERS)
        check_count("k", self.k, 2, adequacy.MOST_CATEGORIES)
        named = self.coefficient and definition_of(self.coefficient)
        if named and named.two_raters and (self.n_raters or 2) > 2:
            raise RatingsError(
                f"{named.title} is for two raters. For {self.n_raters}, leave out `coefficient=`."
            )
        if named and self.level is not None and not named.model.by_rating:
            raise RatingsError("`level=` is for Krippendorff's alpha. Others take `weights=`.")

    def definition(self, n_raters: int | None) -> Definition:
        """The coefficient that so many raters would be measured by."""
        if self.coefficient is None:
            return DEFINITIONS["krippendorff_alpha"] if self.level else default_for(n_raters)
        named = definition_of(self.coefficient)
        if named.pairwise:
            return DEFINITIONS["conger_kappa"]
        return named if n_raters == 2 else DEFINITIONS[FOR_MORE_RATERS.get(named.name, named.name)]

    def distance(self, scale: Scale) -> Distance:
        return distance_for(scale, self.weights, self.level)


def check_count(option: str, value: Any, least: int, most: int) -> None:
    """Refuse anything but None or a whole number in range."""
    if value is not None and not (isinstance(value, Integral) and least <= int(value) <= most):
        raise RatingsError(
            f"`{option}=` must be a whole number from {least} to {most:,}, not {quoted(value)}."
        )


def from_values(request: Request) -> Assumptions:
    """Assumptions with no pilot. The scale is 1 to k."""
    if request.kappa is None:
        raise RatingsError("Give a pilot's ratings, or the `kappa=` that you expect, such as 0.7.")
    proportions = _given_proportions(request, None)
    return Assumptions(request.kappa, proportions, _steps(len(proportions)), request.n_raters or 2)


def from_pilot(request: Request, ratings: Ratings, rows: Patterns, group: Any) -> Assumptions:
    """The pilot's values, unless others are given. For another scale they are predicted."""
    pilot, definition = Pilot.of(rows), request.definition(ratings.n_raters)
    if reason := adequacy.too_little(pilot):
        raise RatingsError(f"{reason} Plan without it, from `kappa=` and `proportions=`.")
    fit = definition.fit(rows, request.distance(ratings.scale))
    found = uncertainty(definition, fit, request.asked)
    ci = Interval(float(found.low), float(found.high), request.asked.confidence_level, "score")
    usual = int(np.quantile(pilot.rows.size, 0.5, weights=pilot.rows.weight, method="inverted_cdf"))
    n_raters = request.n_raters or (2 if _for_two(request) else min(usual, MOST_RATERS))

    kappa, proportions, scale = float(fit.estimate), pilot.proportions, ratings.scale
    if request.kappa is None:
        _check_agreement(
            kappa, populations.coefficient_of(definition, fit.distance, proportions), pilot
        )
    notes = list(_cautions(pilot, float(variance_of(fit).design_effect)))
    if request.shape is not None or request.k not in (None, len(scale)):
        proportions = _given_proportions(request, pilot)
        if len(proportions) != len(scale):
            scale.need_positions("Planning for another number of categories")
            scale = _steps(len(proportions))
        if scale.ordered and request.kappa is None:
            table = prediction.predicted_table(proportions, *fitting.fit_inflated(pilot.table))
            distance = request.distance(scale)
            kappa = populations.coefficient_of(definition, distance, proportions)(table)
            notes.append(
                "The value on the planned scale is predicted as in steps, which assumes that the "
                "raters' skill does not change with the scale."
            )
    kappa = kappa if request.kappa is None else request.kappa
    return Assumptions(
        kappa, proportions, scale, n_raters, group, float(fit.estimate), ci, tuple(notes)
    )


def _for_two(request: Request) -> bool:
    return request.coefficient is not None and definition_of(request.coefficient).two_raters


def _given_proportions(request: Request, pilot: Pilot | None) -> Floats:
    """A named shape needs k, which a pilot can supply. With only k, a pilot's shape is kept."""
    shape, k = request.shape, request.k
    if shape is not None and shapes.is_list(shape):
        proportions = shapes.normalised(shape, "proportions")
        if k not in (None, len(proportions)):
            raise RatingsError(f"There are {len(proportions)} proportions, but `k=` is {k}.")
        check_count("k", len(proportions), 2, adequacy.MOST_CATEGORIES)
        return proportions
    if pilot is not None:
        return prediction.margins(k or pilot.rows.k, pilot.proportions if shape is None else shape)
    if k is None:
        raise RatingsError(
            "Say how the categories will be used: `proportions=`, such as 0.3,0.7, "
            "or their number `k=` and perhaps a `shape=`."
        )
    return shapes.proportions(k, shape or "uniform")


def _steps(k: int) -> Scale:
    return Scale(tuple(range(1, k + 1)), np.arange(1.0, k + 1))


def _check_agreement(kappa: float, coefficient: Any, pilot: Pilot) -> None:
    by_chance = coefficient(np.outer(pilot.proportions, pilot.proportions))
    if kappa == 1:
        problem = "agree perfectly, which a larger study is unlikely to repeat"
    elif not kappa > by_chance + 1e-9:
        problem = "agree no more than by chance, which more subjects will not mend"
    else:
        return
    raise RatingsError(f"The pilot's raters {problem}. Give the `kappa=` that you expect.")


def _cautions(pilot: Pilot, design_effect: float) -> list[str]:
    notes = []
    if pilot.n_subjects < advice.SMALL_PILOT:
        notes.append(f"With under {advice.SMALL_PILOT} subjects in the pilot, the plan is rough.")
    if pilot.rows.cluster is not None:
        notes.append(
            "The plan is for independent subjects. In clusters like the pilot's, expect to need "
            f"{design_effect:.1f} times as many."
        )
    if np.ptp(pilot.rows.size):
        notes.append(
            "The pilot has gaps, but the plan assumes that each subject gets every rating."
        )
    return notes
