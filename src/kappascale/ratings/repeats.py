"""Rows that repeat a subject, or a rater's rating of one."""

from collections.abc import Callable

import numpy as np

from kappascale.errors import RatingsError, counted
from kappascale.ratings.arrays import Bools, Ints

DUPLICATE_RULES = ("error", "first", "last")
REMEDY = 'Keep one with `duplicates="first"` or `duplicates="last"`.'


def without_repeats(
    key: Ints, rated: Bools, rule: str, describe: Callable[[int, int], str], noun: str
) -> tuple[Bools, tuple[str, ...]]:
    """Which of the rated rows to keep, so that no key repeats, and a note if any is dropped.

    Under the rule "error", `describe` words the first two rows that share a key.
    """
    rows = np.flatnonzero(rated)[:: -1 if rule == "last" else 1]
    kept = np.zeros(len(key), bool)
    kept[rows[np.unique(key[rows], return_index=True)[1]]] = True
    n_dropped = len(rows) - int(kept.sum())
    if not n_dropped:
        return kept, ()
    if rule == "error":
        second = int((rated & ~kept).argmax())
        first = int((kept & (key == key[second])).argmax())
        raise RatingsError(
            f"{describe(first, second)} {REMEDY} If another column tells such rows apart, "
            "add it to `subject=` or `by=`."
        )
    return kept, (f"Left out {counted(n_dropped, 'repeated ' + noun)}, keeping the {rule}.",)
