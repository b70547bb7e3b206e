"""What an analyzer hands back, and what is worked out from that on the host. No OpenCL here."""
