"""Host code for the kernels. Each op is handed its queue and its tuning values."""
