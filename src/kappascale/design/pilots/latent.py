"""The latent model of ordered ratings.

A subject has a standard normal trait u. A rater perceives √ρ u + √(1-ρ) noise, and cuts
that at the thresholds which give the categories their proportions. Two raters'
perceptions then correlate by ρ.

Proportions lie along the last axis. Any axes before it broadcast with the correlation.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr, ndtr, ndtri

from kappascale.ratings.arrays import Floats

# Integrals over the trait are sums: ∫ φ(u) f(u) du = MASS @ f(TRAIT).
TRAIT = np.linspace(-6, 6, 601)
MASS = np.exp(-(TRAIT**2) / 2) / np.exp(-(TRAIT**2) / 2).sum()
HIGHEST_CORRELATION = 0.999  # above it, the noise is narrower than that grid's spacing


def thresholds(proportions: Floats) -> Floats:
    """The k + 1 edges of the categories on the perceived scale, from -∞ to ∞."""
    below = np.cumsum(np.insert(proportions, 0, 0, axis=-1), axis=-1)
    return np.asarray(ndtri(below / below[..., -1:]))


def category_probabilities(proportions: Floats, correlation: ArrayLike) -> Floats:
    """A_c(u), the chance of each category (columns) at each value of `TRAIT` (rows)."""
    rho = np.asarray(correlation)[..., None, None]
    z = (thresholds(proportions)[..., None, :] - np.sqrt(rho) * TRAIT[:, None]) / np.sqrt(1 - rho)
    # Φ(z) is a step at zero plus a small tail. Differencing them apart keeps rare cells exact.
    step = (z > 0).astype(float)
    tail = (1 - 2 * step) * ndtr(-abs(z))
    return np.asarray(np.diff(step) + np.diff(tail))


def joint_table(proportions: Floats, correlation: ArrayLike, other: Floats | None = None) -> Floats:
    """P_cd = ∫ φ(u) A_c(u) A_d(u) du, the chance of each pair of ratings.

    `other` gives the second rater proportions of their own. Where the correlation is
    negative, that rater sees the trait reversed.

    >>> joint_table(np.array([0.5, 0.5]), 0.5).round(4)
    array([[0.3333, 0.1667],
           [0.1667, 0.3333]])
    """
    rho = np.asarray(correlation)
    first = category_probabilities(proportions, abs(rho))
    second = first if other is None else category_probabilities(other, abs(rho))
    second = np.where(rho[..., None, None] < 0, second[..., ::-1, :], second)
    return np.asarray((first.mT * MASS) @ second)


def inflated(table: Floats, exact_share: float) -> Floats:
    """A joint table in which a further share of subjects is rated identically."""
    return np.asarray((1 - exact_share) * table + exact_share * np.diag(table.sum(axis=1)))


def information(proportions: Floats, correlation: ArrayLike) -> Floats:
    """The bits that one rating carries about the trait: H(rating) - H(rating | trait)."""
    given_trait = entr(category_probabilities(proportions, correlation)).sum(axis=-1) @ MASS
    return np.asarray((entr(proportions).sum(axis=-1) - given_trait) / np.log(2))


def information_kept(proportions: Floats, correlation: ArrayLike) -> Floats:
    """`information` as a share of -½ log₂(1 - ρ), which a continuous scale would carry.

    >>> information_kept(np.full(5, 0.2), 0.8).round(2).item()
    0.81
    """
    continuous = -np.log2(1 - np.asarray(correlation)) / 2
    return np.asarray(information(proportions, correlation) / continuous)


def best_correlation(merit: Callable[[float], float], low: float, high: float) -> float:
    """The correlation at which `merit` peaks, to 1e-7, by golden-section search."""
    golden = (5**0.5 - 1) / 2
    best = low + golden * (high - low)
    at_best = merit(best)
    while abs(high - low) > 1e-7:  # `best` is always nearer to `high`, so the ends may swap
        trial = high - golden * (high - low)
        if (at_trial := merit(trial)) > at_best:
            low, high, best, at_best = low, best, trial, at_trial
        else:
            low, high = high, trial
    return best
