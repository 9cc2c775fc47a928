"""The most disputed subjects."""

from kappascale.diagnosis.subjects import Dispute, Subjects
from kappascale.present.blocks import Block, Table, Text
from kappascale.present.formats import label, number
from kappascale.present.views.diagnosis.common import MOST_ROWS, heading
from kappascale.present.views.reading import names


def outline(result: Subjects, most: int = MOST_ROWS) -> list[Block]:
    if not result.rows:
        return [Text("No subject is disputed.")]
    cells = [
        [
            label(row.subject if row.group is None else (row.subject, row.group)),
            "(tie)" if row.tie else label(row.majority),
            _votes(row),
            number(row.disagreement, 2),
        ]
        for row in result.rows[:most]
    ]
    return [
        heading("Disputed subjects", len(cells), result.n_disputed, "worst"),
        Table(["subject", "majority", "ratings", "disagreement"], cells, n_labels=3),
    ]


def _votes(row: Dispute) -> str:
    votes = zip(row.labels, row.votes, strict=True)
    return names([label(given) + (f" (x{n:,})" if n > 1 else "") for given, n in votes], 5)
