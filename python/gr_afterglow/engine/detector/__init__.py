"""The detector: floors, strokes, tracks and signals."""
