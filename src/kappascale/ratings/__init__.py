"""Scales and ratings: labels to codes, and subjects to weighted patterns."""
