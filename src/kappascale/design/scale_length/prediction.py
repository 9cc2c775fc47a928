"""What the latent model predicts for a scale of k steps, and the fewest steps that will do."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from kappascale.design.paper import shapes
from kappascale.design.paper.shapes import Shape
from kappascale.design.pilots import fitting, latent
from kappascale.design.pilots.fitting import STEP, Pilot
from kappascale.ratings.arrays import Floats

LONGEST_SCALE = 50  # that is ever recommended


@dataclass(frozen=True)
class Prediction:
    """What to expect of `k` steps.

    `information` is the share kept of what a continuous scale would tell about the subject.
    `fixed_agreement_kappa` is the paper's curve: kappa if observed agreement did not change.
    """

    group: Any
    k: int
    observed: float
    kappa: float
    quadratic_kappa: float
    information: float
    fixed_agreement_kappa: float


def margins(k: int, shape: Shape) -> Floats:
    """The proportions of `k` steps. A list of any length is stretched to fit."""
    if shapes.is_list(shape):
        return shapes.stretched(shapes.normalised(shape), k)
    return shapes.proportions(k, shape)


def agreement(table: Floats) -> tuple[float, float, float]:
    """Observed agreement, kappa and quadratic kappa of a symmetric table of probabilities."""
    steps = np.arange(len(table))
    squared = np.subtract.outer(steps, steps) ** 2
    chance = np.outer(table.sum(axis=1), table.sum(axis=1))
    plain, quadratic = (
        kappa_of(np.sum(table * v), np.sum(chance * v)) for v in (squared > 0, squared)
    )
    return float(np.trace(table)), plain, quadratic


def kappa_of(disagreement: float, by_chance: float) -> float:
    """1 - D_o / D_e, which is undefined where every rating falls on one step."""
    return float(1 - disagreement / by_chance) if by_chance > 1e-12 else np.nan


def predicted_table(proportions: Floats, correlation: float, exact_share: float) -> Floats:
    """The joint table of two raters under the model with exact agreement."""
    return latent.inflated(latent.joint_table(proportions, correlation), exact_share)


def fewest_steps(
    shape: Shape | None, correlation: float, keep: float, pilot: Pilot | None = None, z: float = 0
) -> list[int | None]:
    """The smallest k that keeps `keep` of the information, then the low and high of its range.

    The range moves each share by `z` of its standard errors. With no `shape`, margins follow
    the pilot's. None stands for more than `LONGEST_SCALE`.
    """
    found: dict[float, int] = {}
    shifts = (0, z, -z)
    for k, kept, se in _shares_kept(shape, correlation, pilot):
        for shift in shifts:
            if kept + shift * se >= keep:
                found.setdefault(shift, k)
        if -z in found:
            break
    return [found.get(shift) for shift in shifts]


def _shares_kept(
    shape: Shape | None, rho: float, pilot: Pilot | None
) -> Iterator[tuple[int, float, float]]:
    """Each k in turn, with its share of the information and that share's standard error."""
    for k in range(2, LONGEST_SCALE + 1):
        if shape is None:
            assert pilot is not None
            nudged = shapes.stretched(fitting.nudged(pilot.proportions), k)
        else:
            nudged = margins(k, shape)[None]
        kept = latent.information_kept(nudged, rho)
        variance = 0.0
        if pilot is not None:
            gradient = np.zeros(len(pilot.covariance))
            gradient[0] = (latent.information_kept(nudged[0], rho + STEP) - kept[0]) / STEP
            if shape is None:
                gradient[1:] = fitting.slopes(kept, pilot.proportions)
            variance = max(float(gradient @ pilot.covariance @ gradient), 0)
        yield k, float(kept[0]), variance**0.5
