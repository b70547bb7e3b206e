"""Devices, and the host code of the kernels: ops, their known answers, and autotuning."""
