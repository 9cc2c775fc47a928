"""The scale: its categories, their order and their positions."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypedDict

import numpy as np

from kappascale.errors import RatingsError, check_choice, listing, quoted
from kappascale.ratings.arrays import Floats
from kappascale.ratings.encoding import python_value
from kappascale.ratings.labels import as_list, is_blank, is_number, loose, natural, place_of

Scores = Literal["values", "ranks"] | Mapping[Any, float]
LARGEST_VALUE = 1e150  # its square must still be a float


class ScaleOptions(TypedDict, total=False):
    """The keywords that describe a scale, wherever raw ratings are taken."""

    order: Iterable[Hashable] | None
    categories: Iterable[Hashable] | None
    missing: Any
    scores: Scores | None


@dataclass(frozen=True)
class Declaration:
    """What the user said of the scale.

    `order` lists an ordered scale and `categories` an unordered one. `missing` is one or more
    extra markers of a gap. `scores` gives the categories' positions: "values", "ranks" or
    a mapping.
    """

    order: Iterable[Hashable] | None = None
    categories: Iterable[Hashable] | None = None
    missing: Any = None
    scores: Scores | None = None

    def __post_init__(self) -> None:
        if self.order is not None and self.categories is not None:
            raise RatingsError("Give `order=` or `categories=`, not both.")
        if self.scores is not None and self.categories is not None:
            raise RatingsError(
                "`scores=` needs an ordered scale: give `order=`, not `categories=`."
            )
        if isinstance(self.order, Set):
            raise RatingsError("`order=` needs a list: a set has no order.")
        if self.scores is not None and not isinstance(self.scores, Mapping):
            check_choice("scores", self.scores, ("values", "ranks"))
        for option in ("order", "categories"):
            if getattr(self, option) is not None:
                object.__setattr__(self, option, _listed(option, getattr(self, option)))

    @property
    def labels(self) -> tuple[Any, ...] | None:
        """The declared categories. A mapping of scores declares them too."""
        for listed in (self.order, self.categories):
            if listed is not None:
                return tuple(listed)
        if isinstance(self.scores, Mapping):
            return tuple(x for x, _ in sorted(self.scores.items(), key=lambda x: natural(x[1])))
        return None

    @property
    def markers(self) -> list[Any]:
        """The extra markers of a gap."""
        return _hashable(as_list(self.missing))


def _hashable(labels: Iterable[Any]) -> list[Any]:
    return [frozenset(x) if isinstance(x, set | list) else python_value(x) for x in labels]


def _listed(option: str, given: Any) -> tuple[Any, ...]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise RatingsError(f"`{option}=` needs a list of categories, not {quoted(given)}.")
    labels = _hashable(given)
    if not labels or any(is_blank(label) for label in labels):
        raise RatingsError(f"`{option}=` is empty, or lists an empty category.")
    if len(set(labels)) < len(labels):
        repeated = next(label for label in labels if labels.count(label) > 1)
        raise RatingsError(f"`{option}=` lists {quoted(repeated)} twice.")
    return tuple(sorted(labels, key=natural) if isinstance(given, Set) else labels)


@dataclass(frozen=True, eq=False)
class Scale:
    """The categories that codes 0, 1, 2, ... stand for. An unordered scale has no positions."""

    labels: Any  # a tuple, or an array of numbers, of which there may be millions
    positions: Floats | None
    declared: bool = False

    @staticmethod
    def of_steps(k: int) -> "Scale":
        """The ordered scale 1, 2, ..., k."""
        return Scale(tuple(range(1, k + 1)), np.arange(1.0, k + 1))

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def categories(self) -> tuple[Any, ...]:
        """The categories, in order where there is one."""
        return tuple(self.labels.tolist() if isinstance(self.labels, np.ndarray) else self.labels)

    @property
    def ordered(self) -> bool:
        """Whether the categories have an order."""
        return self.positions is not None

    @property
    def numeric(self) -> bool:
        """Whether the categories are numbers in order."""
        is_array = isinstance(self.labels, np.ndarray)
        return self.ordered and (is_array or all(map(is_number, self.labels)))

    def need_positions(self, purpose: str) -> Floats:
        """The positions, or an error saying that `purpose` needs an order."""
        if self.positions is None:
            raise RatingsError(
                f"{purpose} needs an ordered scale, and {listing(self.categories)} have no order "
                "until one is declared. List them from lowest to highest with `order=`."
            )
        return self.positions

    def index(self, label: Any) -> int:
        """The code of a category, however it is spelt."""
        return place_of(label, self.categories, "category")


def positions_of(labels: Collection[Any], scores: Scores | None) -> Floats:
    """Where ordered categories lie: numbers at their values, and words at 1, 2, 3, ..."""
    if isinstance(labels, np.ndarray) and scores in (None, "values"):
        return _finite(labels)
    ranks = np.arange(1.0, len(labels) + 1)
    if isinstance(scores, Mapping):
        return _finite(_mapped(labels, scores))
    if scores == "ranks":
        return ranks
    values = [label if is_number(label) else loose(label) for label in labels]
    if all(map(is_number, values)):
        positions = _finite(values)
        steps = np.diff(positions)
        if scores == "values" or (steps > 0).all() or (steps < 0).all():
            return positions
    elif scores == "values":
        raise RatingsError(f'`scores="values"` needs numbers, but the scale is {listing(labels)}.')
    return ranks  # words, or numbers used as names in an order of the user's own


def _mapped(labels: Collection[Any], scores: Mapping[Any, float]) -> list[float]:
    by_key = {loose(label): score for label, score in scores.items()}
    found = [scores.get(label, by_key.get(loose(label))) for label in labels]
    if unscored := [label for label, x in zip(labels, found, strict=True) if not is_number(x)]:
        raise RatingsError(f"`scores=` gives no number for {listing(unscored)}.")
    return found  # type: ignore[return-value]


def _finite(values: Any) -> Floats:
    ends = values[:: max(len(values) - 1, 1)].tolist() if isinstance(values, np.ndarray) else values
    for value in ends:  # an array of values is sorted
        if not abs(value) < LARGEST_VALUE:
            raise RatingsError(
                f"{quoted(value)} cannot be a rating. If it marks a gap, give it in `missing=`."
            )
    return np.asarray(values, float)
