"""One module for each kind of header. Each turns a file's bytes into a `Layout`."""
