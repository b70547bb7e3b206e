"""The command and the window."""
