"""Polars groups in memory, so a very large frame is first dealt into temporary files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from kappascale.errors import RatingsError


@contextmanager
def shares(frame: pl.LazyFrame, keys: Sequence[str], n: int) -> Iterator[list[pl.LazyFrame]]:
    """The frame in up to n parts, with all the rows of one key in one part."""
    share = pl.sum_horizontal(pl.col(key).hash(seed) % n for seed, key in enumerate(keys)) % n
    with TemporaryDirectory(prefix="kappascale-") as folder:
        files = pl.PartitionBy(folder, key={"share": share}, include_key=False)
        try:
            frame.sink_ipc(files, compression="lz4", record_batch_size=2**15, maintain_order=False)
        except OSError as error:
            raise RatingsError(
                f"Cannot write temporary files: {error}. Set TMPDIR to a folder with more room."
            ) from None
        yield [pl.scan_ipc(list(part.iterdir()), glob=False) for part in Path(folder).iterdir()]
