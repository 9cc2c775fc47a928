"""Each rater against the others."""

from kappascale.diagnosis.raters import Raters
from kappascale.present.blocks import Block, Table, notes
from kappascale.present.formats import label
from kappascale.present.views.diagnosis.common import MOST_ROWS, heading, with_limits


def outline(result: Raters, most: int = MOST_ROWS) -> list[Block]:
    rows = result.rows[:most]
    columns = {
        "rater": [label(row.rater) + (" *" if row.outlier else "") for row in rows],
        "n": [f"{row.n_subjects:,}" for row in rows],
        "agreement": [with_limits(row.agreement, row.agreement_ci) for row in rows],
    }
    if len(result.rows) > 2:
        kind = "kappa" if "kappa" in result.coefficient else "coefficient"
        columns[f"{kind} without"] = [with_limits(row.without, row.without_ci) for row in rows]
    if any(row.lean == row.lean for row in rows):
        columns["lean"] = [with_limits(row.lean, row.lean_ci) for row in rows]
    title = "Each rater against the others" + (" (* outlier)" if result.outliers else "")
    return [
        heading(title, len(rows), len(result.rows), "weakest"),
        Table(list(columns), list(zip(*columns.values(), strict=True))),
        *notes(result.notes),
    ]
