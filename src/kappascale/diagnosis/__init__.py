"""Where raters disagree, and whether one rater, model or round does better."""
