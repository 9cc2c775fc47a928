"""The intervals and tests behind a diagnosis, against textbook ones."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

import kappascale as ks
from support.strategies import simulated


def korn_and_graubard(values):
    """Wilson's limits for a mean of values from 0 to 1, at the effective size, with Student's t."""
    p = np.mean(values)
    n = p * (1 - p) / stats.sem(values) ** 2
    alpha = 2 * stats.norm.sf(stats.t.ppf(0.975, len(values) - 1))
    return np.array(proportion_confint(p * n, n, alpha, method="wilson"))


def raters_of(data, **options):
    rows = ks.diagnose(ks.Ratings.from_wide(data, **options), part="raters").raters.rows
    return {row.rater: row for row in rows}


def test_a_raters_agreement_has_wilsons_interval():
    y = simulated(25, 4)
    ci = raters_of(y)[0].agreement_ci
    assert (ci.low, ci.high) == pytest.approx(korn_and_graubard((y[:, 1:] == y[:, :1]).mean(1)))


def test_the_indices_have_wilsons_interval_stretched_to_their_range():
    table = ks.diagnose(ks.Ratings.from_table([[40, 9], [3, 8]])).table
    for index, cells in (table.prevalence_index, [1, 0, 0, -1]), (table.bias_index, [0, 1, -1, 0]):
        want = 2 * korn_and_graubard((1 + np.repeat(cells, [40, 9, 3, 8])) / 2) - 1
        assert (index.ci.low, index.ci.high) == pytest.approx(want)


def test_confusion_by_chance_counts_a_rating_once_for_each_of_its_pairs():
    rows = [["a", "a", "b"], ["b", "c", None], ["c", None, None], ["a", "a", None]]
    top = ks.diagnose(rows).confusions.rows[0]
    a, b, c = 2 + 2 + 1 + 1, 2 + 1, 1
    assert (top.first, top.second) == ("a", "b")
    assert top.chance_share == pytest.approx(a * b / (a * b + a * c + b * c))


@pytest.mark.parametrize("n_dissents", [4, 5])
def test_the_outlier_test_of_lone_dissents_is_a_little_above_the_binomial_tail(n_dissents):
    dissenter = np.arange(20) * (np.arange(20) >= n_dissents)
    exact = 20 * stats.binom.sf(n_dissents - 1, 20, 1 / 20)
    assert exact < raters_of(np.eye(20)[dissenter])[0].p_value < 2 * exact


def test_copies_within_a_cluster_do_not_make_an_outlier():
    frame = pd.DataFrame(simulated(100, 4, skill=np.array([0.6, 0.8, 0.8, 0.8])))
    copies = pd.concat(4 * [frame]).reset_index(names="site")
    once = raters_of(frame)[0].p_value
    assert 0.001 < once < 0.5
    assert raters_of(copies, cluster="site")[0].p_value == pytest.approx(once, rel=0.15)


@pytest.mark.parametrize("n_above", [64, 66])
def test_a_lean_is_tested_on_both_sides(n_above):
    # Each rater is one step from the other two on 100 subjects, and only the first one leans.
    # Shuffled, a rater's height above a subject's mean has the variance 2/9.
    steps = np.repeat([1, -1, 1, -1, 1, -1], [n_above, 100 - n_above, 50, 50, 50, 50])
    y = 2 + steps[:, None] * np.eye(3).repeat(100, axis=0)
    z = 2 / 3 * steps[:100].sum() / np.sqrt(300 * 2 / 9)
    assert raters_of(y)[0].leans == (3 * 2 * stats.norm.sf(z) < 0.05)
