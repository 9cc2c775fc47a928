"""How often `compare` rejects a true null, and how often the other statistics' intervals hold.

    python -m benchmarks.comparisons [--subjects 50] [--samples 1000] [--interval wald]
    python -m benchmarks.comparisons --coverage

All ratings are simulated. Each design runs on four scales, at moderate and at high agreement.
"""

import argparse
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import ndtri

import kappascale as ks
from kappascale.present import markup
from kappascale.present.blocks import Table

SCALES = (
    ((0.5, 0.5), None),
    ((0.9, 0.1), None),
    ((0.2, 0.2, 0.2, 0.2, 0.2), "quadratic"),
    ((0.6, 0.2, 0.1, 0.07, 0.03), "linear"),
)
RELIABILITIES = (0.6, 0.96)


@dataclass
class Study:
    """Raters see a normal trait through noise, and cut it so that categories have `shares`."""

    shares: tuple
    weights: str | None
    reliability: float
    rng: np.random.Generator

    def rate(self, trait, n_raters, noise=None):
        noise = self.rng.normal(size=(len(trait), n_raters)) if noise is None else noise
        seen = self.reliability**0.5 * trait[:, None] + (1 - self.reliability) ** 0.5 * noise
        return np.digitize(seen, ndtri(np.cumsum(self.shares)[:-1]))

    def sample(self, n, n_raters):
        return self.rate(self.rng.normal(size=n), n_raters)

    def copy_or_guess(self, n, shares):
        """Two raters whose kappa is reliability², whatever the shares and the weights."""
        draws = self.rng.choice(len(shares), size=(n, 3), p=shares)
        return np.where(self.rng.random((n, 2)) < self.reliability, draws[:, :1], draws[:, 1:])

    def ratings(self, *groups, paired=False):
        order = range(len(self.shares))
        if len(groups) == 1:
            return ks.Ratings.from_wide(groups[0], order=order)
        columns = dict(enumerate(np.vstack(groups).T))
        columns["group"] = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        if paired:
            columns["id"] = np.tile(np.arange(len(groups[0])), len(groups))
        return ks.Ratings.from_wide(
            columns, by="group", subject="id" if paired else None, order=order
        )


def candidates(study, n, n_candidates, n_panel):
    ratings = study.ratings(study.sample(n, n_candidates + n_panel))
    return ratings, {"candidates": range(n_candidates)}


def alike_candidates(study, n):
    noise = study.rng.normal(size=(n, 5))
    noise[:, 1] = 0.9 * noise[:, 0] + 0.19**0.5 * noise[:, 1]
    return study.ratings(study.rate(study.rng.normal(size=n), 5, noise)), {"candidates": [0, 1]}


def criteria(study, n, n_groups, n_raters, **options):
    """The same subjects in every group, with half of each rater's noise carried over."""
    trait, lasting = study.rng.normal(size=n), study.rng.normal(size=(n, n_raters))
    noises = (lasting + study.rng.normal(size=(n_groups, n, n_raters))) / 2**0.5
    return study.ratings(*(study.rate(trait, n_raters, e) for e in noises), paired=True), options


def sites(study, n, n_groups, n_raters):
    return study.ratings(*(study.sample(n, n_raters) for _ in range(n_groups))), {}


def unlike_sites(study, n):
    even = np.full(len(study.shares), 1 / len(study.shares))
    return study.ratings(study.copy_or_guess(n, study.shares), study.copy_or_guess(4 * n, even)), {}


DESIGNS = {
    "Two candidates, panel of 1": partial(candidates, n_candidates=2, n_panel=1),
    "Two candidates, panel of 3": partial(candidates, n_candidates=2, n_panel=3),
    "Two candidates who err alike": alike_candidates,
    "One candidate, panel of 2": partial(candidates, n_candidates=1, n_panel=2),
    "One candidate, panel of 5": partial(candidates, n_candidates=1, n_panel=5),
    "One candidate, over 4 criteria": partial(criteria, n_groups=4, n_raters=4, candidates=[0]),
    "2 independent groups": partial(sites, n_groups=2, n_raters=3),
    "2 groups of unlike size and margins": unlike_sites,
    "6 independent groups": partial(sites, n_groups=6, n_raters=2),
    "2 paired groups": partial(criteria, n_groups=2, n_raters=2),
    "4 paired groups": partial(criteria, n_groups=4, n_raters=3),
}


def studies(seed):
    rng = np.random.default_rng(seed)
    return [Study(*scale, reliability, rng) for scale in SCALES for reliability in RELIABILITIES]


def rejection_rate(design, study, n, n_samples, interval="auto"):
    """The share of defined tests that reject at the 5% level."""
    drawn = (design(study, n) for _ in range(n_samples))
    p = np.array(
        [ks.compare(r, weights=study.weights, interval=interval, **o).p_value for r, o in drawn]
    )
    return np.mean(p[~np.isnan(p)] < 0.05)


def sizes(n, n_samples, interval):
    for seed, (name, design) in enumerate(DESIGNS.items()):
        yield name, [rejection_rate(design, s, n, n_samples, interval) for s in studies(seed)]


def coverage(result_of, n, n_samples, truth=None):
    """The share of defined intervals that hold the truth, or else a very large sample's value."""
    truth = result_of(200_000).estimate if truth is None else truth
    limits = [result_of(n).ci for _ in range(n_samples)]
    return np.mean([ci.low <= truth <= ci.high for ci in limits if not np.isnan(ci.low)])


def worse_candidate(study, n):
    noise = study.rng.normal(size=(n, 5)) * [1, 2, 1, 1, 1]
    ratings = study.ratings(study.rate(study.rng.normal(size=n), 5, noise))
    return ks.compare(ratings, candidates=[0, 1], weights=study.weights).differences[0]


STATISTICS = {
    "Difference of unequal candidates": worse_candidate,
    "Pooled value of 6 groups": lambda s, n: (
        ks.compare(sites(s, n, 6, 2)[0], weights=s.weights).pooled
    ),
    "Kendall's W, 4 raters": lambda s, n: ks.kendall_w(s.ratings(s.sample(n, 4))),
    "Majority kappa, 4 of 5": lambda s, n: ks.majority_kappa(s.ratings(s.sample(n, 5)), at_least=4),
}


def measured(rng, n_raters, gaps, rho, n):
    """The ICC of normal measurements. Raters' effects are a fifth of what is not the subject's."""
    spreads = np.sqrt([rho, (1 - rho) / 5, (1 - rho) * 4 / 5])
    shapes = (n, 1), n_raters, (n, n_raters)
    y = sum(rng.normal(0, sd, shape) for sd, shape in zip(spreads, shapes, strict=True))
    return ks.icc(ks.Ratings.from_wide(np.where(rng.random(y.shape) < gaps, np.nan, y)))


def coverages(n, n_samples):
    for seed, (name, statistic) in enumerate(STATISTICS.items()):
        yield name, [coverage(partial(statistic, s), n, n_samples) for s in studies(seed)]
    rng = np.random.default_rng(0)
    for n_raters, gaps in ((4, 0.0), (4, 0.3), (20, 0.85)):
        icc = partial(measured, rng, n_raters, gaps)
        rates = [coverage(partial(icc, rho), n, n_samples, rho) for rho in (0.3, 0.6, 0.9)]
        yield f"ICC(2,1), {n_raters} raters, {gaps:.0%} gaps", rates


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--subjects", type=int, default=50)
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--interval", default="auto")
    parser.add_argument("--coverage", action="store_true")
    asked = parser.parse_args()
    n, n_samples = asked.subjects, asked.samples
    found = coverages(n, n_samples) if asked.coverage else sizes(n, n_samples, asked.interval)
    rows = [[name, *(f"{f(r):.1%}" for f in (min, np.mean, max))] for name, r in found]
    heading = "Coverage" if asked.coverage else "Rejections"
    print(markup.as_markdown(Table([heading, "lowest", "mean", "highest"], rows)))


if __name__ == "__main__":
    main()
