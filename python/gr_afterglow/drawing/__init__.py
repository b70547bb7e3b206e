"""What pictures and the window share. Nothing here needs OpenCL or Qt."""
