"""The coefficients from their definitions, in exact fractions, sharing no code with the package.

`rows` are subjects, with None for a gap. `d(a, b)` is the disagreement of two labels, 0 to 1.
Each function returns None where its coefficient is undefined.
"""

from fractions import Fraction
from itertools import combinations, permutations


def mean(values):
    values = list(values)
    return sum(values, Fraction(0)) / len(values) if values else None


def corrected(observed, expected):
    return None if observed is None or not expected else 1 - observed / expected


def given(row):
    return [x for x in row if x is not None]


def distance(family, scale):
    span = (max(scale) - min(scale)) or 1
    return {
        None: lambda a, b: Fraction(a != b),
        "linear": lambda a, b: Fraction(abs(a - b), span),
        "quadratic": lambda a, b: Fraction(a - b, span) ** 2,
    }[family]


def disagreement(rows, d):
    paired = (given(row) for row in rows if len(given(row)) > 1)
    return mean(mean(d(a, b) for a, b in permutations(row, 2)) for row in paired)


def pooled(rows, scale):
    rated = [given(row) for row in rows if given(row)]
    return {c: mean(Fraction(row.count(c), len(row)) for row in rated) or 0 for c in scale}


def both_rated(rows):
    return [row for row in rows if None not in row]


def percent_agreement(rows, d, scale):
    return corrected(disagreement(rows, d), 1)


def brennan_prediger(rows, d, scale):
    return corrected(disagreement(rows, d), mean(d(a, b) for a in scale for b in scale))


def fleiss_kappa(rows, d, scale):
    p = pooled(rows, scale)
    expected = sum(p[a] * p[b] * d(a, b) for a in scale for b in scale)
    return corrected(disagreement(rows, d), expected)


def scott_pi(rows, d, scale):
    return fleiss_kappa(both_rated(rows), d, scale)


def gwet_ac(rows, d, scale):
    k, p = len(scale), pooled(rows, scale)
    credit = sum(1 - d(a, b) for a in scale for b in scale)
    chance = credit / (k * (k - 1)) * sum(share * (1 - share) for share in p.values())
    return corrected(disagreement(rows, d), 1 - chance)


def conger_kappa(rows, d, scale):
    raters = [given(column) for column in zip(*rows, strict=True) if given(column)]
    expected = mean(mean(d(a, b) for a in x for b in y) for x, y in combinations(raters, 2))
    return corrected(disagreement(rows, d), expected)


def cohen_kappa(rows, d, scale):
    rows = both_rated(rows)
    expected = mean(d(a, b) for a, _ in rows for _, b in rows)
    return corrected(mean(d(a, b) for a, b in rows), expected)


def light_kappa(rows, d, scale):
    pairs = combinations(zip(*rows, strict=True), 2)
    kappas = (cohen_kappa(list(zip(x, y, strict=True)), d, scale) for x, y in pairs)
    return mean(kappa for kappa in kappas if kappa is not None)


def krippendorff_alpha(rows, d, scale):
    units = [given(row) for row in rows if len(given(row)) > 1]
    values = [x for unit in units for x in unit]
    if not values:
        return None
    within = sum(d(a, b) / (len(unit) - 1) for unit in units for a, b in permutations(unit, 2))
    return corrected(within / len(values), mean(d(a, b) for a, b in permutations(values, 2)))
