"""Results as text, tables, plots and pages. Nothing here computes a statistic."""
