"""The one exception that users meet, and the phrases that its messages share."""

import re
from collections.abc import Collection, Iterable
from itertools import islice


class RatingsError(ValueError):
    """Input that cannot be used. The message gives the value, its place and the remedy.

    Messages name an option as Python does, in backticks: `order=` or `layout="counts"`.
    """


def as_flags(message: str) -> str:
    """Respell a message's options for the command line.

    >>> as_flags('Give `header_row=`, `layout="counts"` or `transpose=True`.')
    'Give --header-row, --layout counts or --transpose.'
    """

    def flag(option: re.Match[str]) -> str:
        name, value = option[1].replace("_", "-"), option[2].strip('"')
        return f"--{name}" if value in ("", "True") else f"--{name} {value}"

    return re.sub(r"`([a-z_]+)=([^`]*)`", flag, message)


def listing(values: Collection[object], most: int = 8) -> str:
    """Quote the first few values for a message, and count the rest."""
    shown = ", ".join(quoted(value) for value in islice(values, most))
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def quoted(value: object, most: int = 60) -> str:
    """One value for a message: control characters escaped, and cut if it is long."""
    text = repr(value)
    if isinstance(value, frozenset):
        text = "{" + ", ".join(sorted(map(repr, value))) + "}"
    return text if len(text) <= most else f"{text[: most - 3]}..."


def counted(n: float, noun: str, plural: str | None = None) -> str:
    """A count with its noun.

    >>> counted(1, "subject"), counted(1200, "category", "categories")
    ('1 subject', '1,200 categories')
    """
    return f"{n:,.0f} {noun if n == 1 else plural or noun + 's'}"


def check_choice(option: str, value: object, choices: Iterable[str]) -> None:
    """Refuse a misspelt option, and list what it may be."""
    if not isinstance(value, str) or value not in choices:
        raise RatingsError(f"`{option}=` cannot be {quoted(value)}. Choose {', '.join(choices)}.")


def check_proportion(option: str, value: float) -> None:
    """Refuse a level or a share that is not strictly between 0 and 1."""
    if not isinstance(value, int | float) or not 0 < value < 1:
        raise RatingsError(f"`{option}=` must lie between 0 and 1, such as 0.9, not {value!r}.")
