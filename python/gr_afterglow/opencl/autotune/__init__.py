"""Which tuning values a device gets, and how they are measured."""
