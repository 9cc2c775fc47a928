"""A progress bar on standard error, for work that turns out to be slow."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

PATIENCE = 0.5  # seconds


@contextmanager
def bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Give a function to call with (done, total).

    The bar appears only on a terminal, only once the work has lasted a moment, and is
    erased when the work ends.
    """
    due = time.monotonic() + PATIENCE
    shown: Progress | None = None

    def update(done: int, total: int) -> None:
        nonlocal shown
        if shown is None and time.monotonic() >= due and sys.stderr.isatty():
            shown = stack.enter_context(_new_bar())
            shown.add_task(description, total=total)
        if shown is not None:
            shown.update(shown.task_ids[0], completed=done, total=total)

    with ExitStack() as stack:
        yield update


def _new_bar() -> Progress:
    from rich.console import Console
    from rich.progress import Progress

    return Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
