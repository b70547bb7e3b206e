"""Each stage of the analyser on its own, taking and returning numpy arrays."""
