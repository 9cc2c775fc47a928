"""Records as CSV that a spreadsheet can open without running anything."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

from kappascale.present.formats import label, visible
from kappascale.result import plain

_FORMULA_STARTS = tuple("=+-@＝＋－＠")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)


def as_csv(records: Sequence[Mapping[str, object]]) -> str:
    """One row a record, under every key that any record has. Undefined is an empty cell."""
    header = list(dict.fromkeys(key for record in records for key in record))
    return rows_as_csv([header, *([record.get(key) for key in header] for record in records)])


def rows_as_csv(rows: Iterable[Iterable[object]]) -> str:
    """Rows of values, unrounded. Text that begins like a formula gets an apostrophe.

    >>> print(rows_as_csv([["=1+1", -0.5, "-2", None]]), end="")
    '=1+1,-0.5,-2,
    """
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    value = plain(value)
    if value is None or isinstance(value, int | float):
        return value
    text = visible("; ".join(map(label, value)) if isinstance(value, list) else str(value))
    is_formula = text.lstrip().startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text
