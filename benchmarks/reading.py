"""Time `ks.read` on simulated files: tidy against untidy CSV, and at two sizes.

python benchmarks/reading.py [ROWS ...]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

import kappascale as ks

GRADES = np.array(["none", "mild", "moderate", "severe"])
RATERS = ["rater_a", "rater_b", "rater_c"]
REPEATS = 3


def simulate(n_rows, rng):
    """Three raters who give a subject's own grade 70% of the time, with 5% gaps."""
    truth = rng.integers(4, size=n_rows)
    frame = pl.select(id="P" + pl.int_range(n_rows).cast(pl.String))
    for rater in RATERS:
        codes = np.where(rng.random(n_rows) < 0.7, truth, rng.integers(4, size=n_rows))
        grades = pl.Series(rater, GRADES).gather(codes)
        frame = frame.with_columns(grades.scatter(np.flatnonzero(rng.random(n_rows) < 0.05), None))
    return frame


def save_untidy(frame, path):
    """The same ratings with a title, blank rows, stray case and spaces, NA and a column of notes,
    in Windows-1252 with semicolons and Windows line ends."""
    row = pl.int_range(pl.len())
    grades = pl.col(RATERS)
    frame = frame.with_columns(
        pl.when(row % 7 == 0).then(grades.str.to_titlecase() + " ").otherwise(grades).name.keep(),
        Notes=pl.when(row % 50 == 0).then(pl.lit("flou, à revoir")),
    ).with_columns(grades.fill_null("NA"))
    text = frame.write_csv(separator=";", line_terminator="\r\n").replace(
        "\nP999", "\n;;;;\r\nP999"
    )
    path.write_bytes(f"Reader study;;Site: North\r\n\r\n{text}".encode("cp1252"))


def seconds(work):
    """Processor time, summed over threads: the least of several runs."""
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def measure(n_rows, folder):
    frame = simulate(n_rows, np.random.default_rng(0))
    tidy, untidy = folder / "tidy.csv", folder / "untidy.csv"
    frame.write_csv(tidy)
    save_untidy(frame, untidy)
    if ks.fleiss_kappa(ks.read(tidy)).estimate != ks.fleiss_kappa(ks.read(untidy)).estimate:
        raise SystemExit("The two files gave different ratings.")
    clean, messy = seconds(lambda: ks.read(tidy)), seconds(lambda: ks.read(untidy))
    peer = seconds(lambda: pd.read_csv(tidy))
    print(f"| {n_rows:,} | {clean:.2f} s | {messy:.2f} s | {messy / clean:.1f} | {peer:.2f} s |")


if __name__ == "__main__":
    print("| Rows | Tidy | Untidy | Ratio | `pandas.read_csv` alone, tidy |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for size in [int(argument) for argument in sys.argv[1:]] or [1_000_000, 10_000_000]:
            measure(size, Path(scratch))
