"""What the tables of a diagnosis share."""

from kappascale.present.blocks import Text
from kappascale.present.formats import limits, number
from kappascale.result import Interval

MOST_ROWS = 50  # of a part that is shown by itself


def heading(title: str, shown: int, total: int, which: str) -> Text:
    """A table's heading, which says so if the table is cut short."""
    return Text(
        title if shown >= total else f"{title}: the {shown} {which} of {total:,}", "heading"
    )


def with_limits(estimate: float, ci: Interval, digits: int = 2) -> str:
    """An estimate and its interval in one cell."""
    found = limits(ci, digits)
    return f"{number(estimate, digits)} ({found})" if found else number(estimate, digits)
