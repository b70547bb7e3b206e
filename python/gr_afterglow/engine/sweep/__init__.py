"""Sweeps: steering a source, stitching its tunings, and watching the whole span."""
