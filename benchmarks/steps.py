"""How well `steps` predicts real ratings, and how often its intervals hold on simulated ones.

    python -m benchmarks.steps [--samples 720]

Each published set is coarsened in every way that joins neighbours into groups of at least
10% of the ratings. One scale's kappa is then predicted from the other's ratings.
"""

import argparse
import time
import timeit
from collections import defaultdict
from itertools import combinations, product
from pathlib import Path

import numpy as np

import kappascale as ks
from kappascale.design.paper import shapes
from kappascale.design.pilots import fitting, latent
from kappascale.design.scale_length import prediction
from kappascale.present import markup
from kappascale.present.blocks import Table

DATA = Path(__file__).resolve().parents[2] / "shared" / "reference" / "data"
CERTAINTY = {"layout": "table", "order": ["certain", "probable", "possible", "doubtful"]}
SETS = {
    "ms_winnipeg": CERTAINTY,
    "ms_new_orleans": CERTAINTY,
    "holmquist": {},
    "anaesthesia": {"duplicates": "first"},
    "summeval_coherence_experts": {},
    "summeval_coherence_crowd": {},
}
FINER, COARSER, FROM_TWO = "Finer, from 3 or more steps", "Coarser", "Finer, from 2 steps"


def coarsenings(table):
    k = len(table)
    for n_cuts in range(1, k - 1):
        for cuts in combinations(range(1, k), n_cuts):
            coarse = np.add.reduceat(np.add.reduceat(table, (0, *cuts)), (0, *cuts), axis=1)
            if coarse.sum(axis=1).min() >= 0.1:
                yield coarse


def errors(pilot, target):
    """Errors in kappa: the model with known margins, with the pilot's, and fixed agreement."""
    model, known = fitting.fit_inflated(pilot), target.sum(axis=1)
    guessed = shapes.stretched(pilot.sum(axis=1), len(target))
    kappas = [
        prediction.agreement(prediction.predicted_table(p, *model))[1] for p in (known, guessed)
    ]
    kappas.append(ks.design.kappa(len(target), np.trace(pilot), known))
    return abs(np.array(kappas) - prediction.agreement(target)[1])


def accuracy(folder=DATA):
    """For each direction, each set's mean absolute errors."""
    by_set = defaultdict(list)
    for name, options in SETS.items():
        fine = fitting.Pilot.of(ks.read(folder / f"{name}.csv", **options).patterns()).table
        found = defaultdict(list)
        for coarse in coarsenings(fine):
            found[COARSER].append(errors(fine, coarse))
            found[FINER if len(coarse) > 2 else FROM_TWO].append(errors(coarse, fine))
        for direction, rows in found.items():
            by_set[direction].append(np.mean(rows, axis=0))
    return by_set


def simulated(rng, n_subjects, n_raters, proportions, correlation):
    """Ratings from the plain latent model, in the steps 0, 1, 2 and so on."""
    trait, noise = rng.normal(size=(n_subjects, 1)), rng.normal(size=(n_subjects, n_raters))
    perceived = np.sqrt(correlation) * trait + np.sqrt(1 - correlation) * noise
    return np.digitize(perceived, latent.thresholds(proportions)[1:-1])


def reliability(n_subjects, n_samples, rng):
    """The share of simulated pilots in which each of four things held."""
    designs = list(product((2, 3), (4, 7), ("uniform", "triangular", "peak"), (0.6, 0.75, 0.9)))
    held, declined = [], 0
    for sample in range(n_samples):
        n_raters, k, shape, rho = designs[sample % len(designs)]
        p = shapes.proportions(k, shape)
        truth = ks.design.steps(correlation=rho, shape=p, k=2).recommended
        ratings = ks.Ratings.from_wide(simulated(rng, n_subjects, n_raters, p, rho), order=range(k))
        result, ci = ks.design.steps(ratings, k=2), ks.polychoric(ratings).ci
        if result.recommended is None:
            declined += 1
            continue
        in_range = result.low <= truth <= (result.high or np.inf)
        alarm = any("fits badly" in note for note in result.notes)
        held.append((abs(result.recommended - truth) <= 1, in_range, alarm, ci.low < rho < ci.high))
    return [declined / n_samples, *np.mean(held, axis=0)]


def seconds(n_subjects):
    """The CPU time of one call on 3 raters and 7 steps, from a raw array: the best of five."""
    data = simulated(np.random.default_rng(0), n_subjects, 3, shapes.proportions(7, "peak"), 0.8)
    return min(timeit.repeat(lambda: ks.design.steps(data), timer=time.process_time, number=1))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=720, help="pilots of each size")
    n_samples = parser.parse_args().samples

    print(*(f"{n:,} subjects: {seconds(n):.2f} s." for n in (200, 1_000_000)), end="\n\n")

    by_set = accuracy()
    header = [
        "Direction",
        "Sets",
        "Model, margins known",
        "Model, pilot's shape",
        "Fixed agreement",
    ]
    rows = [
        [way, str(len(by_set[way])), *(f"{x:.3f}" for x in np.mean(by_set[way], axis=0))]
        for way in (FINER, COARSER, FROM_TWO)
    ]
    print(markup.as_markdown(Table(header, rows)), end="\n\n", flush=True)

    rng = np.random.default_rng(1)
    header = ["Subjects", "No advice", "Within one step", "Range holds", "False misfit note"]
    rows = [
        [str(n), *(f"{x:.1%}" for x in reliability(n, n_samples, rng))] for n in (15, 30, 50, 200)
    ]
    print(markup.as_markdown(Table([*header, "Polychoric interval holds"], rows)))


if __name__ == "__main__":
    main()
