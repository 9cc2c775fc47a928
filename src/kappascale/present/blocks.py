"""What a view hands to a renderer: text and tables, free of any markup."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Text:
    """A paragraph. The lead is the answer; context says what was read or assumed."""

    text: str
    role: Literal["body", "lead", "heading", "context", "note"] = "body"


@dataclass(frozen=True)
class Table:
    """Formatted cells. The first `n_labels` columns hold names, and the rest numbers.

    `main` marks the table that `--format markdown` and `latex` write, and `highlight`
    the row that is the answer.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    n_labels: int = 1
    main: bool = False
    highlight: int | None = None


Block = Text | Table
