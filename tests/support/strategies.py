"""Random ratings, for property tests."""

import numpy as np
from hypothesis import strategies as st

SCALE = [1, 2, 4, 7]


@st.composite
def rating_rows(draw, raters=(2, 5), gaps=True):
    """Subjects by raters on `SCALE`. The first subject is complete, so no rater is idle."""
    n_raters = draw(st.integers(*raters))

    def row(values):
        return st.lists(st.sampled_from(values), min_size=n_raters, max_size=n_raters)

    others = st.lists(row([*SCALE, None] if gaps else SCALE), min_size=1, max_size=14)
    return [draw(row(SCALE)), *draw(others)]


def simulated(n, n_raters=3, k=4, gaps=0.0, skill=0.7, seed=0):
    """Ratings of 1 to k as floats, from raters who copy the truth or else guess."""
    rng = np.random.default_rng(seed)
    truth, guesses = rng.integers(1, k + 1, (n, 1)), rng.integers(1, k + 1, (n, n_raters))
    ratings = np.where(rng.random((n, n_raters)) < skill, truth, guesses).astype(float)
    return np.where(rng.random((n, n_raters)) < gaps, np.nan, ratings)


def long_form(matrix, seed=0):
    """The ratings of a matrix as shuffled columns, without its gaps."""
    subject, rater = np.nonzero(~np.isnan(matrix))
    order = np.random.default_rng(seed).permutation(len(subject))
    subject, rater = subject[order], rater[order]
    return {"subject": subject, "rater": rater, "rating": matrix[subject, rater]}


def numbers_of(result):
    return [result.estimate, result.se, result.ci.low, result.ci.high, result.n_subjects]
