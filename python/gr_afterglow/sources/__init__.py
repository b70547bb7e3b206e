"""Where samples come from. No OpenCL here."""
