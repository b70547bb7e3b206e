"""The self-test and the benchmarks."""
