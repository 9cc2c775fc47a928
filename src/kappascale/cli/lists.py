"""Options that hold several numbers, or a shape, as the command line spells them."""

import re

from kappascale.errors import RatingsError, quoted

LONGEST_RANGE = 10_000


def numbers(option: str, text: str | None) -> list[float] | None:
    """Numbers and whole ranges, with commas between them.

    >>> numbers("k", "2..4,10")
    [2, 3, 4, 10]
    """
    if text is None:
        return None
    values: list[float] = []
    for part in text.split(","):
        ends = re.fullmatch(r"\s*(\d{1,9})\.\.(\d{1,9})\s*", part)
        if ends and 0 <= int(ends[2]) - int(ends[1]) < LONGEST_RANGE:
            values += range(int(ends[1]), int(ends[2]) + 1)
            continue
        try:
            values.append(int(part) if re.fullmatch(r"\d{1,9}", part) else float(part))
        except ValueError:
            raise RatingsError(
                f"`{option}=` cannot hold {quoted(part)}. Give numbers with commas between "
                f"them, or a rising range of up to {LONGEST_RANGE:,} whole numbers, such as 2..10."
            ) from None
    return values


def shape(text: str | None) -> str | list[float] | None:
    """A shape's name, or its proportions."""
    return text if text and text[0].isalpha() else numbers("shape", text)
