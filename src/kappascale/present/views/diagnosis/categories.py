"""Each category against the rest."""

from kappascale.diagnosis.categories import Categories
from kappascale.present.blocks import Block, Table
from kappascale.present.formats import label
from kappascale.present.views.diagnosis.common import MOST_ROWS, heading, with_limits


def outline(result: Categories, most: int = MOST_ROWS) -> list[Block]:
    rows = result.rows if len(result.rows) <= most else result.ranked[:most]
    cells = [
        [
            label(row.category),
            f"{row.n_ratings:,}",
            with_limits(row.estimate, row.ci),
            with_limits(row.specific, row.specific_ci),
        ]
        for row in rows
    ]
    return [
        heading("Each category against the rest", len(rows), len(result.rows), "weakest"),
        Table(["category", "ratings", result.coefficient, "specific agreement"], cells),
    ]
