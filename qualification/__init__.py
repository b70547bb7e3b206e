"""Checks of the kernels on drivers and compilers that are not the machine's own.

scripts/qualify fetches what they need, and runs them.
"""
