import math

import pytest
from matplotlib.figure import Figure

from kappascale import design
from kappascale.present.plots import canvas
from kappascale.present.plots.curve import draw_study


def test_the_conclusion_comes_with_its_assumption(cli):
    out = " ".join(cli("curve").out.split())
    assert "flattens at 8 or 9 categories" in out
    assert "holds observed agreement fixed" in out


def test_own_proportions_set_k(cli):
    (row,) = cli("curve", "--shape", "8,1,1", "--observed", 0.83, "--json").json["rows"]
    assert (row["k"], row["chance"], row["kappa"]) == pytest.approx((3, 0.66, 0.5))


def test_the_inverse_over_a_range(cli):
    rows = cli("curve", "--k", "2..4", "--kappa", 0.7, "--shape", "uniform", "--json").json["rows"]
    assert [row["observed"] for row in rows] == pytest.approx([0.85, 0.8, 0.775])


def test_an_impossible_case_says_so():
    assert "cannot fall below 60.0%" in design.curve(observed=0.5, shape=[8, 2]).notes[0]
    assert design.curve(observed=0.6, shape=[8, 2]).notes == ()
    assert math.isnan(design.curve(k=9, kappa=-0.5).rows[0].observed)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--observed 0.5 --kappa 0.5", "not both"),
        ("--k five", "--k cannot hold 'five'"),
        ("--k 9..2", "rising range"),
        ("--k 2..9000", "Ask for 1 to 10,000 rows"),
    ],
)
def test_bad_options(cli, arguments, message):
    run = cli("curve", *arguments.split())
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_the_figures_draw_the_papers_lines():
    uniform, triangular, factors = design.curve().plot(Figure().add_subplot()).figure.axes
    assert uniform.lines[0].get_xydata()[0] == pytest.approx([0.4, -0.2])
    assert triangular.lines[0].get_xydata()[0] == pytest.approx([0.4, -0.35])
    assert factors.lines[0].get_ydata()[:3] == pytest.approx([2, 3 / 2, 4 / 3])


@pytest.mark.parametrize(
    ("effective", "factor", "n"), [(3.2, 1.45, 4), (1.01, 101, 2), (600, 1, 999)]
)
def test_a_study_is_marked_within_the_axes(effective, factor, n):
    ax = canvas.paint(lambda ax: draw_study(ax, effective, factor, n), Figure().add_subplot())
    assert ax.lines[-1].get_xydata().tolist() == [[effective, factor]]
    assert ax.viewLim.contains(effective, factor)
