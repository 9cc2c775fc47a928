"""The published data sets, and the values that established packages give on them."""

import json
from functools import cache
from pathlib import Path

import pandas as pd
import pytest

import kappascale as ks

FOLDER = Path(__file__).resolve().parents[3] / "shared" / "reference"


@cache
def _load(file):
    return json.loads((FOLDER / file).read_text()) if FOLDER.is_dir() else None


def records(*statistics, file="expected.json", where=lambda record: True):
    """Parameters for a test of each record of these statistics."""
    if _load(file) is None:
        return [pytest.param(None, marks=pytest.mark.skip("needs the reference data in ../shared"))]
    return [
        pytest.param(r, id=f"{r['statistic']}-{r['dataset']}-{r.get('weights') or r.get('level')}")
        for r in _load(file)
        if r["statistic"] in statistics and where(r)
    ]


@cache
def _frame(dataset):
    return pd.read_csv(FOLDER / "data" / f"{dataset}.csv", index_col=0)


def ratings_of(record):
    """The record's data, under its options."""
    frame, options = _frame(record["dataset"]), record["options"]
    scale = {"order": record["categories"], "scores": options.get("scores")}
    if record["layout"] == "table":
        return ks.Ratings.from_table(frame, **scale)
    if record["layout"] == "counts":
        return ks.Ratings.from_counts(frame, **scale)
    raters = options.get("raters")
    if record["layout"] == "wide":
        frame = frame[raters] if raters else frame
        complete = options.get("missing") == "listwise"
        return ks.Ratings.from_wide(frame.dropna() if complete else frame, **scale)
    frame = frame.reset_index()
    frame = frame[frame.rater.isin(raters)] if raters else frame
    if options.get("repeats") == "as_raters":
        occasion = frame.groupby(["subject", "rater"]).cumcount().astype(str)
        frame = frame.assign(rater=frame.rater + "." + occasion)
    return ks.Ratings.from_long(frame, duplicates="first", **scale)


def weights_of(record):
    """The record's weights, as the keyword that a coefficient takes."""
    if record.get("level"):
        return {"level": record["level"]}
    family = None if record["weights"] == "identity" else record["weights"]
    return {"weights": record.get("weight_matrix", family)}


def close_to(want, record):
    return pytest.approx(want, rel=record["tol"], abs=record["tol"])
