"""The scale that results when groups of categories become one."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from kappascale.errors import RatingsError, quoted
from kappascale.ratings.arrays import Ints
from kappascale.ratings.scale import Scale


def merged_scale(
    scale: Scale, groups: Iterable[Iterable[Any]] | Mapping[Any, Iterable[Any]]
) -> tuple[Scale, Ints]:
    """The new scale, and each old category's new code.

    An ordered scale stays ordered, with its steps renumbered, if only neighbours are merged.
    """
    named = groups.items() if isinstance(groups, Mapping) else ((None, group) for group in groups)
    lowest = np.arange(len(scale))  # the first member of each category's group
    names, listed = dict(enumerate(scale.categories)), set()
    for name, group in named:
        if isinstance(group, str) or not isinstance(group, Iterable):
            raise RatingsError(f"A group is a list of categories, but got {quoted(group)}.")
        members = sorted(scale.index(label) for label in group)
        for member in members:
            if member in listed:
                raise RatingsError(f"{quoted(scale.categories[member])} is in two groups.")
            listed.add(member)
            lowest[member] = members[0]
        if members and (name is not None or len(members) > 1):
            joined = "+".join(str(scale.categories[member]) for member in members)
            names[members[0]] = joined if name is None else name
    firsts, lookup = np.unique(lowest, return_inverse=True)
    labels = tuple(names[first] for first in firsts)
    if len(set(labels)) < len(labels):
        raise RatingsError("Two of the merged categories would have the same name.")
    ordered = scale.ordered and (np.diff(lookup) >= 0).all()
    return Scale(labels, np.arange(1.0, len(labels) + 1) if ordered else None, True), lookup
