"""Proves that a device runs every kernel correctly."""
