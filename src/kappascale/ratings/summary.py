"""What was read: the facts that every result echoes."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Where ratings came from, and what was done on the way. Rows count from 1."""

    layout: str
    files: tuple[str, ...] = ()
    sheet: str | None = None
    header_row: int | None = None
    subject: tuple[str, ...] = ()  # the columns that were used for each role
    rater: str | None = None
    rating: str | None = None
    by: tuple[str, ...] = ()
    cluster: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Summary(Origin):
    """The origin, with the size of the data and its scale.

    `n_subjects` counts those with a rating, and `n_missing` their empty cells in subjects by
    raters. Counts have no raters and no missing cells: both are None. `categories` is None
    for measurements with more than 10,000 distinct values; `value_range` spans numeric scales.
    """

    n_subjects: int
    n_raters: int | None
    n_ratings: int
    n_missing: int | None
    raters: tuple[Any, ...] | None
    n_categories: int
    categories: tuple[Any, ...] | None
    ordered: bool
    value_range: tuple[float, float] | None
    groups: tuple[Any, ...] | None
    n_clusters: int | None
