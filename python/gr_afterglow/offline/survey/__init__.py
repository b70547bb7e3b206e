"""Sums up many recordings by tuning. Counts, max, min and power all merge, so the work divides."""
