"""Each pair of raters."""

from kappascale.diagnosis.pairs import Pairs
from kappascale.present.blocks import Block, Table, notes
from kappascale.present.formats import label, number
from kappascale.present.views.diagnosis.common import MOST_ROWS, heading, with_limits


def outline(result: Pairs, most: int = MOST_ROWS) -> list[Block]:
    cells = [
        [
            label(row.first),
            label(row.second),
            f"{row.n_subjects:,}",
            number(row.observed, 2),
            with_limits(row.estimate, row.ci),
        ]
        for row in result.rows[:most]
    ]
    return [
        heading("Pairs of raters", len(cells), len(result.rows), "weakest"),
        Table(["rater", "with", "subjects", "agreement", result.coefficient], cells, n_labels=2),
        *notes(result.notes),
    ]
