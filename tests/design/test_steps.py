import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import optimize

import kappascale as ks
from benchmarks import steps as benchmark
from kappascale import Ratings, RatingsError
from kappascale.design.paper import shapes
from kappascale.design.pilots import fitting, latent
from kappascale.design.scale_length import prediction

PEAK = shapes.proportions(5, "peak")


def simulated(n_subjects=100, n_raters=3, proportions=PEAK, correlation=0.8, seed=0):
    rng = np.random.default_rng(seed)
    return benchmark.simulated(rng, n_subjects, n_raters, proportions, correlation) + 1


def test_predictions_at_an_assumed_correlation(cli):
    result = cli("steps", "--correlation", 0.8, "--k", "2,5,12", "--json").json
    measures = ("k", "observed", "kappa", "fixed_agreement_kappa", "quadratic_kappa")
    assert [[round(row[name], 3) for name in measures] for row in result["rows"]] == [
        [2, 0.795, 0.590, 0.590, 0.590],
        [5, 0.467, 0.333, 0.744, 0.748],
        [9, 0.299, 0.211, 0.770, 0.773],
        [12, 0.236, 0.166, 0.777, 0.779],
    ]
    assert [round(row["information"], 2) for row in result["rows"]] == [0.46, 0.81, 0.91, 0.94]


@pytest.mark.parametrize(
    ("shape", "keep", "expected"),
    [
        ("uniform", 0.9, [7, 8, 11, 13]),
        ("triangular", 0.9, [8, 9, 12, 15]),
        ("peak", 0.9, [6, 7, 9, 11]),
        ("dip", 0.9, [10, 11, 17, 20]),
        ("uniform", 0.95, [11, 13, 18, 23]),
    ],
)
def test_recommendations(shape, keep, expected):
    for rho, k in zip((0.5, 0.7, 0.9, 0.95), expected, strict=True):
        result = ks.design.steps(correlation=rho, shape=shape, keep=keep, k=2)
        assert (result.recommended, result.rows[-1].k) == (k, k)


@pytest.mark.parametrize(("rho", "exact_share"), [(0.3, 0), (0.7, 0.4), (0.95, 0.1)])
def test_the_fit_recovers_the_model(rho, exact_share):
    table = prediction.predicted_table(np.array([0.1, 0.4, 0, 0.3, 0.2]), rho, exact_share)
    assert fitting.fit_inflated(table) == pytest.approx((rho, exact_share), abs=1e-4)


def test_the_fit_is_scipys_optimum():
    table = np.array([[30, 4, 3], [4, 25, 5], [3, 5, 21]]) / 100

    def loss(model):
        return -np.sum(table * np.log(prediction.predicted_table(table.sum(axis=1), *model)))

    best = optimize.minimize(loss, [0.5, 0.5], bounds=[(0, 0.99)] * 2, tol=1e-14).x
    assert fitting.fit_inflated(table) == pytest.approx(best, abs=1e-4)


def test_the_pilots_own_figures_are_fleiss_kappas():
    ratings = Ratings.from_wide(simulated())
    (fit,) = ks.design.steps(ratings, k=2).fits
    assert fit.kappa == pytest.approx(ks.fleiss_kappa(ratings).estimate)
    quadratic = ks.fleiss_kappa(ratings, weights="quadratic")
    assert fit.quadratic_kappa == pytest.approx(quadratic.estimate)


def test_a_large_pilot_with_gaps_finds_the_truth():
    data = simulated(20_000, 4).astype(float)
    data[np.random.default_rng(1).random(data.shape) < 0.3] = np.nan
    result = ks.design.steps(Ratings.from_wide(data))
    truth = ks.design.steps(correlation=0.8, shape=PEAK)
    assert result.low == result.high == truth.recommended
    for found, true in zip(result.rows, truth.rows, strict=True):
        assert (found.kappa, found.information) == pytest.approx(
            (true.kappa, true.information), abs=0.015
        )
    assert [note.endswith("with a single rating.") for note in result.notes] == [True]


def test_the_range_is_that_of_the_jackknife():
    data = simulated(30, 3, shapes.proportions(4, "triangular"), seed=3)
    pilots = [
        fitting.Pilot.of(Ratings.from_wide(np.delete(data, i, axis=0)).patterns())
        for i in range(30)
    ]
    kept = [
        latent.information_kept(shapes.stretched(p.proportions, 8), p.correlation) for p in pilots
    ]
    whole = fitting.Pilot.of(Ratings.from_wide(data).patterns())
    se = next(se for k, _, se in prediction._shares_kept(None, whole.correlation, whole) if k == 8)
    assert se == pytest.approx(np.sqrt(29 * np.var(kept)), rel=0.1)
    result = ks.design.steps(data, k=2)
    assert result.low < result.recommended < result.high


def test_layout_and_direction_do_not_matter():
    data = simulated()
    counts = (data[..., None] == np.arange(1, 6)).sum(axis=1)
    results = [
        ks.design.steps(ratings, k=3).records()
        for ratings in (data, 6 - data[::-1], Ratings.from_counts(counts, order=range(5)))
    ]
    for other in results[1:]:
        assert other == [pytest.approx(row, abs=1e-5) for row in results[0]]


def test_each_group_gets_its_own_fit_and_the_advice_serves_them_all():
    parts = {"sharp": simulated(correlation=0.93), "$dull$": simulated(correlation=0.5)}
    parts["tiny"] = simulated(4)
    frame = pd.concat(pd.DataFrame(x, columns=[*"abc"]).assign(g=g) for g, x in parts.items())
    ratings = Ratings.from_wide(frame.reset_index(drop=True), by="g")
    result = ks.design.steps(ratings)
    found = {fit.group: fit.recommended for fit in result.fits}
    assert found == {g: ks.design.steps(x, k=2).recommended for g, x in parts.items()}
    assert result.recommended == found["sharp"] > found["$dull$"]
    assert result.notes[0].startswith("'tiny': The pilot is too small")
    assert "every group that could be fitted" in " ".join(repr(result).split())
    assert "quadratic" in repr(ks.design.steps(ratings, k=3))
    assert "$dull$" in result.plot(Figure().add_subplot()).get_legend_handles_labels()[1]


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        ([[3, 1], [1, 3]], "too small: 8 subjects"),
        ([[40, 0], [0, 0]], "one category"),
        (np.diag([20, 20, 20]), "agree perfectly"),
        ([[1, 5, 20], [5, 9, 5], [20, 5, 1]], "more than by chance"),
        ([[0, 20], [20, 0]], "more than by chance"),
        ([[6, 4], [4, 6]], "more than by chance"),
    ],
)
def test_a_pilot_that_cannot_answer_says_why(table, reason):
    result = ks.design.steps(Ratings.from_table(table, order=range(len(table))))
    assert (result.recommended, result.rows) == (None, ())
    assert reason in result.notes[0]
    assert "No number of steps" in repr(result)
    assert "No number of steps" in result.plot(Figure().add_subplot()).texts[0].get_text()


@pytest.mark.parametrize(
    ("data", "options", "caution"),
    [
        (simulated(proportions=np.array([0.4, 0.6])), {}, "two steps"),
        (simulated(20), {}, "under 30 subjects"),
        (simulated(300), {"order": [1, 2, 4, 3, 5]}, "fits badly"),
        (simulated() ** 2, {}, "unevenly spaced"),
        (simulated(), {"keep": 0.9999}, "Even 50 steps"),
    ],
)
def test_cautions(data, options, caution):
    (note,) = ks.design.steps(data, k=2, **options).notes
    assert caution in note


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([["a", "b"], ["b", "b"], ["c", "a"]], {}, "use merge"),
        (np.random.default_rng(0).random((200, 2)), {}, "up to 101 steps"),
        (None, {}, "either"),
        (simulated(), {"correlation": 0.5}, "either"),
        (None, {"correlation": 1}, "from 0.01 to 0.995"),
        (None, {"correlation": 0.5, "keep": 90}, "between 0 and 1"),
        (None, {"correlation": 0.5, "k": 500}, "at most 101"),
        (simulated(4), {"shape": "bell"}, "uniform"),
    ],
)
def test_bad_input(data, options, message):
    with pytest.raises(RatingsError, match=message):
        ks.design.steps(data, **options)


def test_the_command_marks_the_pilot_and_the_advice(cli, tmp_path):
    path = tmp_path / "pilot.csv"
    pd.DataFrame(simulated(), columns=[*"abc"]).to_csv(path, index=False)
    advised = ks.design.steps(simulated(), k=2).recommended
    run = cli("steps", path, "--plot", tmp_path / "steps.svg")
    assert "\n5 pilot " in run.out
    assert f"\n{advised} advised " in run.out
    assert f"Use {advised} steps" in (tmp_path / "steps.svg").read_text()


def test_real_ratings_are_predicted_far_better_than_by_fixed_agreement(shared):
    by_set = benchmark.accuracy(shared / "reference" / "data")
    for direction in (benchmark.FINER, benchmark.COARSER):
        model, _, fixed = np.mean(by_set[direction], axis=0)
        assert model <= min(0.055, fixed / 3)


def test_the_misfit_that_sampling_explains_is_that_of_two_raters_from_the_model():
    truth, rng = latent.joint_table(PEAK, 0.6), np.random.default_rng(0)
    tables = rng.multinomial(1000, truth.ravel(), 200).reshape(-1, 5, 5)
    pilots = (fitting.Pilot.of(Ratings.from_table(table).patterns()) for table in tables)
    misfit, noise = np.mean([pilot.misfit(truth) for pilot in pilots], axis=0)
    assert 0.9 * noise < misfit < noise
