"""The most confused pairs of categories."""

from kappascale.diagnosis.confusions import Confusions
from kappascale.present.blocks import Block, Table, Text
from kappascale.present.formats import label, number
from kappascale.present.views.diagnosis.common import MOST_ROWS, with_limits


def outline(result: Confusions, most: int = MOST_ROWS) -> list[Block]:
    digits = 2 if result.rows[0].share >= 0.05 else 4
    cells = [
        [
            label(row.first),
            label(row.second),
            f"{row.n_subjects:,}",
            with_limits(row.share, row.ci, digits),
            number(row.chance_share, digits),
        ]
        for row in result.rows[:most]
    ]
    header = ["category", "with", "subjects", "share of disagreements", "by chance"]
    return [Text("Most confused categories", "heading"), Table(header, cells, n_labels=2)]
