"""Clusters, finite populations and random raters, against closed forms."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import kappascale as ks
from support.strategies import simulated


def in_clusters(rows, size):
    return pd.DataFrame(rows).assign(site=np.arange(len(rows)) // size)


def z_for_clusters(n_clusters):
    return stats.t.ppf(0.975, n_clusters - 1) * math.sqrt(n_clusters / (n_clusters - 1))


def test_with_no_disagreement_a_cluster_counts_as_one_subject():
    frame = in_clusters(18 * [[1, 1], [2, 2]], size=3)
    wilson = 12 / (12 + z_for_clusters(12) ** 2)
    assert ks.percent_agreement(frame, cluster="site").ci.low == pytest.approx(wilson)


def test_identical_clusters_are_no_more_precise_than_independent_subjects():
    # The observed variance is 0, so the share t of guessed subjects at the lower limit solves
    # (t κ)² = z² [t + t (1 - t) κ²] / n.
    frame = in_clusters(20 * [[1, 1], [2, 2], [1, 1], [2, 2], [1, 2]], size=5)
    kappa, pull = 0.6, z_for_clusters(20) ** 2 / 100
    t = pull * (1 + kappa**2) / (kappa**2 * (1 + pull))
    assert ks.brennan_prediger(frame, cluster="site").ci.low == pytest.approx(kappa * (1 - t))


def test_clusters_are_tested_by_students_t_on_their_means():
    y = simulated(60, 2, 2, skill=0.5)
    means = (2 * (y[:, 0] == y[:, 1]) - 1).reshape(6, 10).mean(axis=1)
    result = ks.brennan_prediger(in_clusters(y, size=10), cluster="site")
    assert result.se == pytest.approx(stats.sem(means))
    assert result.p_value == pytest.approx(stats.ttest_1samp(means, 0).pvalue)


def test_half_of_a_population_is_as_good_as_a_sample_twice_the_size():
    result = ks.percent_agreement(ks.Ratings.from_table([[14, 3], [2, 1]]), population=40)
    wilson = stats.binomtest(30, 40).proportion_ci(method="wilson")
    assert result.ci.low == pytest.approx(wilson.low)


def test_random_raters_have_satterthwaites_degrees_of_freedom():
    y = simulated(60, 4, skill=np.array([0.9, 0.8, 0.7, 0.4]))
    between = 3 * np.var([ks.fleiss_kappa(np.delete(y, j, axis=1)).estimate for j in range(4)])
    fixed, random = ks.fleiss_kappa(y), ks.fleiss_kappa(y, random_raters=True)
    total = fixed.se**2 + between
    student = stats.t(total**2 / (between**2 / 3))
    arms = np.array([fixed.ci.low, fixed.ci.high]) - fixed.estimate
    want = fixed.estimate + np.sign(arms) * np.sqrt(arms**2 + student.ppf(0.975) ** 2 * between)
    assert (random.ci.low, random.ci.high) == pytest.approx(want)
    assert random.p_value == pytest.approx(2 * student.sf(fixed.estimate / math.sqrt(total)))
