"""Distances, chance models, the estimator, intervals and the coefficients."""
