"""Writes the files that follow from the settings' declarations. `scripts/generate` runs it."""

NOTICE = "Written by scripts/generate from the settings' declarations. Do not edit."
