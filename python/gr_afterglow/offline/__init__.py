"""Whole recordings: their analysis, surveys of many, and pictures."""
