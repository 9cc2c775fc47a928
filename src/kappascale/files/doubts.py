"""Notes on a choice of raters' columns that is likely, but that the user should look at."""

import re
from collections import Counter
from collections.abc import Iterator

from kappascale.errors import listing
from kappascale.files.profiles import Profile
from kappascale.files.vocabulary import RATER, SHORT_SCALE, words

KIND_OF_RATER = re.compile(rf"{RATER.pattern}|human|model|llm|expert|novice|crowd|senior|junior")
REMEDY = "If so, name the raters with `raters=`."


def about(groups: list[list[Profile]]) -> Iterator[str]:
    """The first of these groups of columns was taken as the raters."""
    raters, *others = groups
    scale = {value for p in raters for value in p.counts}
    is_short = len(scale) <= SHORT_SCALE
    for group in others:
        first = group[0]
        is_similar = len(first.counts) == len(scale) if is_short else bool(first.numbers)
        if len(group) > 1 or is_similar:
            names = listing([p.name for p in group])
            yield f"Ignored {names}, on another scale, which may hold ratings too. {REMEDY}"
    if is_short and (odd := _outsiders(raters)):
        yield f"Read {listing(odd)} as ratings, but it may be something else. {REMEDY}"
    if _form_a_grid([words(p.name) for p in raters]):
        yield f"The columns' names suggest several questions, which should not be mixed. {REMEDY}"


def _outsiders(raters: list[Profile]) -> list[str]:
    """Columns unlike the rest in both name and labels, as a code for the hospital would be."""
    family, size = Counter(p.family for p in raters).most_common(1)[0]
    scale = {value for p in raters if p.family == family for value in p.counts}
    odd = [p.name for p in raters if not p.family and p.counts.keys() != scale]
    return odd if family and size > 1 else []


def _form_a_grid(names: list[str]) -> bool:
    """Whether names cross raters with questions, as in a_style, a_safety, b_style, b_safety."""
    starts, _, ends = map(set, zip(*(name.rpartition(" ") for name in names), strict=True))
    is_grid = min(len(starts), len(ends)) > 1 and len(starts) * len(ends) == len(names)
    return is_grid and not all(map(KIND_OF_RATER.fullmatch, starts))
