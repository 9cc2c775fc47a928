"""Two raters' cross-table, its indices and its tests."""

from kappascale.diagnosis.table import CrossTable
from kappascale.present.blocks import Block, Table, Text, notes
from kappascale.present.formats import number, p_value
from kappascale.present.views.diagnosis import chart
from kappascale.present.views.diagnosis.common import MOST_ROWS, with_limits

TESTS = {
    "mcnemar": ("McNemar", "equal totals"),
    "mcnemar_exact": ("McNemar, exact", "equal totals"),
    "bowker": ("Bowker", "a symmetric table"),
    "stuart_maxwell": ("Stuart-Maxwell", "equal totals"),
    "bhapkar": ("Bhapkar", "equal totals"),
}


def outline(result: CrossTable, most: int = MOST_ROWS) -> list[Block]:
    facts = [f"These totals allow an unweighted kappa of at most {number(result.kappa_max, 2)}."]
    for name, index in (("Prevalence", result.prevalence_index), ("Bias", result.bias_index)):
        if index is not None:
            facts.append(f"{name} index {with_limits(index.estimate, index.ci)}.")
    repeats = ("bowker", "stuart_maxwell") if result.test("mcnemar") else ()
    cells = [
        [
            *TESTS[test.name],
            *(("", "") if test.df is None else (number(test.statistic, 2), f"{test.df:,}")),
            p_value(test.p_value),
        ]
        for test in result.tests
        if test.name not in repeats
    ]
    return [
        *chart.outline(result, most),
        Text(" ".join(facts)),
        Table(["test", "of", "chi-square", "df", "p"], cells, n_labels=2),
        *notes(result.notes),
    ]
