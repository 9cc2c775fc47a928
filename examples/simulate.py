"""Write the example files. Every rating in them is simulated: no real person gave any.

Run `python examples/simulate.py [FOLDER]`.
"""

import csv
import json
import sys
from pathlib import Path

import numpy as np


def perceive(rng, truth, noise, cuts, lean=0.0):
    """The step, from 0, at which a rater with this noise and lean places each subject."""
    return np.searchsorted(cuts, truth + lean + noise * rng.standard_normal(truth.shape))


def write(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def knee(folder):
    """Three readers grade 80 knees. The third grades high, and a few ratings are missing."""
    rng = np.random.default_rng(11)
    truth, grades = rng.standard_normal(80), np.array(["none", "mild", "moderate", "severe"])
    steps = [perceive(rng, truth, 0.3, [-0.6, 0.2, 1.1], lean) for lean in (0, -0.05, 0.3)]
    ratings = np.where(rng.random((80, 3)) < 0.04, "", grades[np.transpose(steps)])
    rows = [[f"K{i:02}", *row] for i, row in enumerate(ratings, 1)]
    write(folder / "knee.csv", ["id", "reader_a", "reader_b", "reader_c"], rows)


def pilot(folder):
    """Three raters try a scale of 1 to 7 on 40 subjects."""
    rng = np.random.default_rng(12)
    truth, cuts = rng.standard_normal(40), np.linspace(-1.4, 1.4, 6)
    steps = [perceive(rng, truth, 0.5, cuts) + 1 for _ in range(3)]
    rows = [[f"S{i:02}", *row] for i, row in enumerate(np.transpose(steps), 1)]
    write(folder / "pilot.csv", ["id", "rater_a", "rater_b", "rater_c"], rows)


def topics(folder):
    """Three coders sort 200 messages, and can hardly tell billing from refund."""
    rng = np.random.default_rng(13)
    names = np.array(["billing", "refund", "delivery", "login", "product", "other"])
    truth = rng.choice(6, (200, 1), p=[0.18, 0.16, 0.22, 0.16, 0.18, 0.1])
    coded = np.where(rng.random((200, 3)) < 0.88, truth, rng.integers(6, size=(200, 3)))
    coded = np.where((coded < 2) & (rng.random((200, 3)) < 0.4), 1 - coded, coded)
    rows = [[f"M{i:03}", *row] for i, row in enumerate(names[coded], 1)]
    write(folder / "topics.csv", ["id", "coder_a", "coder_b", "coder_c"], rows)


def evals(folder):
    """Three people and two models score 120 answers from 1 to 10, on four criteria.

    The second model is noisier and more generous, and skips some of the weak answers.
    """
    rng = np.random.default_rng(14)
    raters = {"human_a": 1.0, "human_b": 1.0, "human_c": 1.1, "model_a": 1.1, "model_b": 1.7}
    criteria = {"accuracy": 0.35, "clarity": 0.5, "safety": 0.4, "style": 0.75}
    quality, cuts = rng.standard_normal(120), np.linspace(-2, 1.8, 9)
    records = []
    for criterion, noise in criteria.items():
        truth = 0.6 * quality + 0.8 * rng.standard_normal(120)
        for rater, factor in raters.items():
            careless = rater == "model_b"
            scores = perceive(rng, truth, noise * factor, cuts, 0.3 * careless) + 1
            skipped = careless & (truth < -0.5) & (rng.random(120) < 0.2)
            records += [
                {"item": f"q{i + 1:03}", "criterion": criterion, "rater": rater, "score": int(x)}
                for i, x in enumerate(scores)
                if not skipped[i]
            ]
    records.sort(key=lambda record: record["item"])
    lines = "".join(json.dumps(record) + "\n" for record in records)
    (folder / "evals.jsonl").write_text(lines, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    for example in (knee, pilot, topics, evals):
        example(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
