"""Benchmarks: gr-afterglow beside its peers, in one run, with every result checked."""
