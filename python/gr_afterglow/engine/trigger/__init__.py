"""Mask and density triggers, their events, and captures of the samples around them."""
