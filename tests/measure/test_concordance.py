import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import kappascale as ks
from support.reference import close_to, ratings_of, records


def simulated(n=60, m=4, seed=0):
    rng = np.random.default_rng(seed)
    return (rng.normal(size=(n, 1)) + rng.normal(size=(n, m)) + np.arange(m)).round()


@pytest.mark.parametrize("record", records("kendall_w"))
def test_reference_values(record):
    result = ks.kendall_w(ratings_of(record))
    if not record["options"]["tie_correction"]:  # only the corrected W is tested
        assert result.uncorrected == close_to(record["estimate"], record)
        return
    want = {key: record[key] for key in ("estimate", "chi2", "df", "p_value") if key in record}
    assert {key: getattr(result, key) for key in want} == close_to(want, record)


def test_the_test_is_friedmans():
    y = simulated(12)
    result, friedman = ks.kendall_w(y), stats.friedmanchisquare(*y)
    assert (result.chi2, result.p_value) == pytest.approx(tuple(friedman))


def test_only_each_raters_order_matters():
    y = simulated()
    stretched = np.column_stack([np.exp(y[:, 0]), y[:, 1] ** 3, y[:, 2] + 50, y[:, 3]])
    got, want = ks.kendall_w(ks.Ratings.from_wide(stretched)), ks.kendall_w(y)
    assert (got.estimate, got.se, got.ci.low) == pytest.approx(
        (want.estimate, want.se, want.ci.low)
    )


def test_standard_error_is_the_delta_methods_with_ranks_estimated():
    table = np.array([[30, 9, 2], [14, 25, 11], [1, 6, 12]]) * 10**6

    def w(counts):
        return ks.kendall_w(ks.Ratings.from_table(counts))

    steps = 100 * np.eye(9, dtype=int).reshape(9, 3, 3)
    slopes = np.array([w(table + step).estimate - w(table - step).estimate for step in steps]) / 200
    assert w(table).se == pytest.approx(math.sqrt(table.ravel() @ slopes**2), rel=1e-5)


def test_identical_rankings_give_one_and_an_interval_with_width():
    result = ks.kendall_w(np.arange(20.0), np.arange(20.0) ** 2)
    assert (result.estimate, result.ci.high) == pytest.approx((1, 1))
    assert 0.7 < result.ci.low < 0.99


def test_copies_within_a_cluster_add_no_precision():
    y = simulated()
    frame = pd.DataFrame(np.repeat(y, 3, axis=0)).assign(patient=np.repeat(np.arange(60), 3))
    assert ks.kendall_w(frame, cluster="patient").se == pytest.approx(ks.kendall_w(y).se)


def test_subjects_with_gaps_are_left_out_and_counted():
    y = simulated()
    y[:5, 0] = np.nan
    result = ks.kendall_w(y)
    assert result.estimate == pytest.approx(ks.kendall_w(y[5:]).estimate)
    assert "leaves out 5 subjects" in repr(result)


@pytest.mark.parametrize("rows", [[[1, 2]] * 3, [[1, 2]], [[1, None], [None, 2]]])
def test_undefined_comes_with_a_reason(rows):
    result = ks.kendall_w(ks.Ratings.from_wide(rows))
    assert math.isnan(result.estimate)
    assert "Undefined" in repr(result)


def test_words_need_an_order():
    with pytest.raises(ks.RatingsError, match="order="):
        ks.kendall_w(list("aabb"), list("abbb"))
