"""The counts of a cross-table, with their totals."""

from kappascale.diagnosis.table import Cells
from kappascale.present.blocks import Block, Table, Text
from kappascale.present.formats import label
from kappascale.present.views.diagnosis.common import MOST_ROWS


def outline(result: Cells, most: int = MOST_ROWS) -> list[Block]:
    first, second = map(label, result.raters)
    title = Text(f"Cross-table: {first} down, {second} across", "heading")
    if len(result.categories) > most:
        return [title, Text("It is too large to show. Draw it, or take it as CSV or JSON.")]
    names = [*map(label, result.categories), "total"]
    counts = [*result.counts, tuple(map(sum, zip(*result.counts, strict=True)))]
    cells = [
        [name, *(f"{n:,}" for n in (*row, sum(row)))]
        for name, row in zip(names, counts, strict=True)
    ]
    return [title, Table(["", *names], cells)]
