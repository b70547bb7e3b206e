"""One reader for every kind of recording. Nothing here needs OpenCL."""
